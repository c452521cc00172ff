//go:build unix

package process

import (
	"cmp"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// preamble carries -e into $(…), and lets a subshell fail the script with abort.
const preamble, abort = "shopt -s inherit_errexit 2>/dev/null || :; trap 'exit 1' USR1; ", "kill -USR1 $$"

// Shell gives the command that runs a script as CI services do, with `bash -e -o pipefail`. Where those options would
// hide a failure or make one up, the script is rewritten.
func Shell(script string) Command {
	command := Command{Program: "/bin/sh", Args: []string{"-e"}}
	if bash, err := exec.LookPath("bash"); err == nil {
		command = Command{Program: bash, Args: []string{"--norc", "-e", "-o", "pipefail"}}
	} else if strings.Contains(strings.ReplaceAll(script, "||", ""), "|") {
		command.Args = append(command.Args, "-o", "pipefail") // Not every sh has the option.
	}
	// The shell itself explains a script that can't be parsed.
	if file, err := parse(script); err == nil {
		var rewritten strings.Builder
		changed := rewrite(script, file) || strings.Contains(script, "$(")
		if changed && syntax.NewPrinter().Print(&rewritten, file) == nil {
			// The printer drops a semicolon after a few rare forms of $(…).
			if _, err := parse(rewritten.String()); err == nil {
				script = preamble + rewritten.String()
			}
		}
	}
	command.Args = append(command.Args, "-c", script)
	return command
}

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

var (
	// These match the rest of a line such as `grep -q x file; test $? = 1` or `pytest; code=$?`.
	testsStatus = regexp.MustCompile(`^; *((if )?(test|\[+)|case) "?\$\?`)
	keepsStatus = regexp.MustCompile(`^; *(\w+="?\$\?|[^;\n]*PIPESTATUS)`)
	followsLog  = regexp.MustCompile(`\b(tail|logs) (.* )?-[fF]\b`)
	awaitsAll   = regexp.MustCompile(`(?m)\bwait *(;|$)`)
)

type rewriter struct {
	script   string
	searches map[*syntax.Stmt]bool
	// inner are the statements that begin a longer pipe or && list.
	inner map[*syntax.Stmt]bool
	// changes wait until each rule has seen the script as it was written. They are made from the inside out.
	changes []func()
}

func rewrite(script string, file *syntax.File) (changed bool) {
	r := rewriter{script: script, searches: findSearches(script, file), inner: map[*syntax.Stmt]bool{}}
	for _, statement := range statementsIn(file) {
		r.stopAtFailure(statement)
		r.mendPipe(statement)
	}
	for _, change := range slices.Backward(r.changes) {
		change()
	}
	return len(r.changes) > 0
}

// stopAtFailure covers the failures that -e passes over. `(exit $?)` stops the script only where -e is in force, so
// not after `set +e` or in a condition.
func (r *rewriter) stopAtFailure(statement *syntax.Stmt) {
	if rest := r.script[statement.Semicolon.Offset():]; testsStatus.MatchString(rest) || keepsStatus.MatchString(rest) {
		r.wrap(statement, "_ && :")
	}
	if statement.Background && awaitsAll.MatchString(r.script) && !strings.Contains(r.script, "kill") {
		r.wrap(statement, "(trap '[ $? = 0 ] || "+abort+"' EXIT; _)") // lint & test & wait
	}
	list, body := joinedBy(syntax.AndStmt, statement), loopBody(statement)
	switch {
	case list != nil && !isQuestion(list.X) && (r.inner[statement] || !isConsequence(list.Y)): // pytest && mypy
		r.inner[list.X] = joinedBy(syntax.AndStmt, list.X) != nil
		r.changes = append(r.changes, func() { statement.Cmd = block("_; (exit $?) && _", list.X, list.Y) })
	case statement.Negated: // ! grep TODO src
		r.wrap(statement, "_; (exit $?)")
	case slices.ContainsFunc(body, isRetry): // for i in 1 2 3; do pytest && break; done
		r.wrap(statement, "_; (exit $?)")
		r.wrap(body[len(body)-1], "_; ! :")
	case programOf(statement) == "test" || programOf(statement) == "[":
		// test -z "$(gofmt -l .)", if gofmt is missing or meets a syntax error
		for _, asked := range statementsIn(statement)[1:] {
			if programOf(asked) != "" && len(asked.Redirs) == 0 {
				r.wrap(asked, "_ || { [ $(($? == 2 || $? == 126 || $? == 127)) = 1 ] && "+abort+"; false; }")
			}
		}
	}
}

// mendPipe has each part read its input to the end, since `head` would otherwise kill a writer before its verdict.
// Only an endless writer dies of that, with 141, and an echo then shows that its reader has gone. A grep that has
// nothing to pass on has not failed either.
func (r *rewriter) mendPipe(pipe *syntax.Stmt) {
	var parts []*syntax.Stmt
	first := pipe
	for joint := joinedBy(syntax.Pipe, pipe); joint != nil && !r.inner[pipe]; joint = joinedBy(syntax.Pipe, first) {
		parts, first, r.inner[joint.X] = append(parts, joint.Y), joint.X, true
	}
	if first == pipe {
		return
	}
	for fromEnd, part := range append(parts, first) {
		excused, drain := "{ [ $1 = 141 ] && ! (echo) 2>/dev/null; }", "head -c 100000000 >/dev/null; "
		if fromEnd > 0 && r.searches[pipe] {
			excused = "true"
		} else if fromEnd > 0 && slices.Contains(matchers, programOf(part)) {
			excused += " || [ $1 = 1 ]"
		}
		if part == first || followsLog.MatchString(r.script[first.Pos().Offset():first.End().Offset()]) {
			drain = ""
		}
		r.wrap(part, "(trap 'set -- $?; "+drain+excused+" || exit $1; exit 0' EXIT; _)")
	}
}

// findSearches gives the pipes that look for trouble, such as `! lint | grep error`. Only their last part may count,
// or else a writer's failure would read as good news.
func findSearches(script string, file *syntax.File) map[*syntax.Stmt]bool {
	// inverted holds the statements whose success means trouble. Unless that is certain, only a grep's is taken to.
	inverted, certain := map[*syntax.Stmt]bool{}, map[*syntax.Stmt]bool{}
	invert := func(isCertain bool, statements ...*syntax.Stmt) {
		for _, statement := range statementsIn(&syntax.File{Stmts: statements}) {
			inverted[statement], certain[statement] = !inverted[statement], isCertain
		}
	}
	for _, statement := range statementsIn(file) {
		if statement.Negated || testsStatus.MatchString(script[statement.Semicolon.Offset():]) {
			invert(statement.Negated, statement)
		}
		switch command := statement.Cmd.(type) {
		case *syntax.IfClause:
			for ; command != nil; command = command.Else {
				if command.Else == nil || isFailure(command.Then...) || !isFailure(command.Else.Then...) {
					invert(isFailure(command.Then...), command.Cond...)
				}
			}
		case *syntax.WhileClause:
			if !command.Until {
				invert(false, command.Cond...)
			}
		case *syntax.BinaryCmd:
			if command.Op == syntax.AndStmt && (isFailure(command.Y) || programOf(command.Y) == assignment) {
				invert(isFailure(command.Y), command.X)
			}
		}
	}
	searches, functions := map[*syntax.Stmt]bool{}, map[string]*syntax.Stmt{}
	for _, statement := range statementsIn(file) {
		if function, ok := statement.Cmd.(*syntax.FuncDecl); ok && function.Name != nil {
			functions[function.Name.Value] = lastOf(function.Body)
		}
		last := cmp.Or(functions[programOf(statement)], statement)
		if pipe := joinedBy(syntax.Pipe, last); pipe != nil && inverted[statement] {
			searches[last] = certain[statement] || slices.Contains(matchers, programOf(pipe.Y))
		}
	}
	return searches
}

func (r *rewriter) wrap(statement *syntax.Stmt, template string) {
	r.changes = append(r.changes, func() {
		wrapped := &syntax.Stmt{Cmd: statement.Cmd, Negated: statement.Negated, Redirs: statement.Redirs}
		statement.Cmd, statement.Negated, statement.Redirs = block(template, wrapped), false, nil
	})
}

// block gives `{ template; }`, with a statement in the place of each _.
func block(template string, statements ...*syntax.Stmt) syntax.Command {
	file, _ := parse("{ " + template + "; }") // Its callers give valid text.
	for _, place := range statementsIn(file) {
		if programOf(place) == "_" {
			*place, statements = *statements[0], statements[1:]
		}
	}
	return file.Stmts[0].Cmd
}
