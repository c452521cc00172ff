package scaffold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
)

// endOfList ends a path that adds an item to a list.
const endOfList = "-"

// jsonFile is a client's JSON file. Additions leave its order, layout and comments as they are.
type jsonFile struct {
	root            hujson.Value
	indent, newline string
}

var firstIndent = regexp.MustCompile(`(?m)^[ \t]+`)

func parseJSON(text string) (*jsonFile, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	file := &jsonFile{root, cmp.Or(firstIndent.FindString(text), "  "), "\n"}
	if strings.Contains(text, "\r\n") {
		file.newline = "\r\n"
	}
	return file, nil
}

func (f *jsonFile) String() string { return f.root.String() }

// decode reads what fits of the value at a path, if there is one.
func (f *jsonFile) decode(into any, path ...string) {
	if found := f.root.Find("/" + strings.Join(path, "/")); found != nil {
		plain := found.Clone()
		plain.Standardize()
		_ = json.Unmarshal(plain.Pack(), into) // A container of another kind is refused by add.
	}
}

// add puts a value at a path, and makes the objects and the list that lead there.
func (f *jsonFile) add(value any, path ...string) error {
	parent, last := path[:len(path)-1], path[len(path)-1]
	container := &f.root
	if len(parent) > 0 {
		container = f.root.Find("/" + strings.Join(parent, "/"))
	}
	if container == nil && last == endOfList {
		return f.add([]any{value}, parent...)
	} else if container == nil {
		return f.add(map[string]any{last: value}, parent...)
	}
	margin := strings.Repeat(f.indent, len(path))
	encoded, err := json.MarshalIndent(value, margin, f.indent)
	if err != nil {
		return err
	}
	item, err := hujson.Parse([]byte(strings.ReplaceAll(string(encoded), "\n", f.newline)))
	if err != nil {
		return err
	}
	// What stood before the closing bracket may be a comment on the last item, so it stays with that.
	breakLine := func(closing *hujson.Extra) hujson.Extra {
		kept := strings.TrimRight(string(*closing), " \t\r\n")
		*closing = hujson.Extra(f.newline + strings.Repeat(f.indent, len(parent)))
		return hujson.Extra(kept + f.newline + margin)
	}
	list, isList := container.Value.(*hujson.Array)
	object, isObject := container.Value.(*hujson.Object)
	switch {
	case isList && last == endOfList:
		item.BeforeExtra = breakLine(&list.AfterExtra)
		list.Elements = append(list.Elements, item)
	case isObject && last != endOfList:
		item.BeforeExtra = hujson.Extra(" ")
		name := hujson.Value{BeforeExtra: breakLine(&object.AfterExtra), Value: hujson.String(last)}
		object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: item})
	default:
		return fmt.Errorf("%s holds a value of an unexpected kind", cmp.Or(strings.Join(parent, "."), "it"))
	}
	return nil
}
