// Package settings reads a server's configuration from the environment and from a .env file.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"
)

// Parse fills the struct at target from the environment. An error names the variable and what it accepts,
// which a field may spell out in an `accepts` tag.
func Parse(target any) error {
	return Environment().Parse(target)
}

// Environment returns the variables of this process.
func Environment() Variables { return env.ToMap(os.Environ()) }

// Parse is the function Parse for these variables alone.
func (v Variables) Parse(target any) error {
	for _, field := range variables(reflect.TypeOf(target)) {
		// A password may hold any characters.
		if name := variableName(field); !strings.HasSuffix(name, "PASSWORD") {
			if err := CheckExpanded(name, v[name]); err != nil {
				return err
			}
		}
	}
	err := env.ParseWithOptions(target, env.Options{Environment: v})
	bad, ok := errors.AsType[env.ParseError](err)
	if !ok {
		return err
	}
	for _, field := range variables(reflect.TypeOf(target)) {
		if field.Name == bad.Name && field.Type == bad.Type {
			name := variableName(field)
			return fmt.Errorf("%s=%q is not valid: %s", name, v[name], accepted(field, bad.Err))
		}
	}
	return err
}

var unexpanded = regexp.MustCompile(`\$\{[^}]*\}|^(\$[A-Za-z_]\w*|%[A-Za-z_]\w*%)[/\\]`)

// CheckExpanded refuses a setting that still holds a reference to a variable, as a client leaves one that it does not
// know. Taken as a path, it would make a folder of that name.
func CheckExpanded(setting, value string) error {
	if found := unexpanded.FindString(value); found != "" {
		return fmt.Errorf("%s is not valid: it holds %.80s, which nothing has expanded; write out the value itself",
			setting, strings.TrimRight(found, `/\`))
	}
	return nil
}

// Variable is one setting as it may be shown to a person.
type Variable struct {
	Name, Value string
	IsSet       bool
}

var urlPassword = regexp.MustCompile(`:.*@`)

// Describe lists the variables that a settings struct reads, with their values or defaults and without secrets.
func Describe(target any) []Variable {
	var described []Variable
	for _, field := range variables(reflect.TypeOf(target)) {
		name := variableName(field)
		value := os.Getenv(name)
		if value != "" && strings.HasSuffix(name, "PASSWORD") {
			value = "(hidden)"
		}
		described = append(described, Variable{
			Name:  name,
			Value: cmp.Or(urlPassword.ReplaceAllString(value, ":(hidden)@"), field.Tag.Get("envDefault")),
			IsSet: value != "",
		})
	}
	return described
}

func variables(t reflect.Type) []reflect.StructField {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var fields []reflect.StructField
	for field := range t.Fields() {
		switch name := variableName(field); {
		case name != "" && name != "-":
			fields = append(fields, field)
		case field.IsExported() && field.Type.Kind() == reflect.Struct:
			fields = append(fields, variables(field.Type)...)
		}
	}
	return fields
}

func variableName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("env"), ",")
	return name
}

func accepted(field reflect.StructField, cause error) string {
	switch {
	case field.Tag.Get("accepts") != "":
		return "use " + field.Tag.Get("accepts")
	case field.Type == reflect.TypeFor[time.Duration]():
		return "use a duration such as 90s or 2m"
	case field.Type == reflect.TypeFor[bool]():
		return "use true or false"
	case field.Type == reflect.TypeFor[int]():
		return "use a whole number"
	}
	return cause.Error()
}
