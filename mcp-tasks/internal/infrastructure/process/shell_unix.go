//go:build unix

package process

import (
	"os/exec"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Shell gives the command that runs a script in the system's shell. So that no later command hides a failure, the
// script stops at the first that fails, and a pipe fails if any of its commands does.
func Shell(script string) Command {
	command := Command{Program: "/bin/sh"}
	// A line such as `grep -q x file; test $? = 1` judges its commands itself.
	stops := strings.Contains(strings.TrimSpace(script), "\n") || !strings.Contains(script, "$?")
	if strings.Contains(strings.ReplaceAll(script, "||", ""), "|") {
		command.Args = []string{"-o", "pipefail"}
		if bash, err := exec.LookPath("bash"); err == nil { // Debian's sh lacks the option.
			command = Command{Program: bash, Args: []string{"--posix", "-o", "pipefail"}}
		}
	}
	if stops {
		command.Args = append(command.Args, "-e")
	}
	// The shell itself explains a script that can't be parsed.
	if file, err := parse(script); err == nil {
		var adjusted strings.Builder
		changed := adjustPipes(file)
		if (stops && stopAtFailures(file) || changed) && syntax.NewPrinter().Print(&adjusted, file) == nil {
			script = adjusted.String()
		}
	}
	command.Args = append(command.Args, "-c", script)
	return command
}

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

var (
	matchers = []string{"grep", "egrep", "fgrep", "rg"}
	// conditions are the commands for which "no" is an answer, and not a failure.
	conditions = append([]string{"[", "test", "command", "which"}, matchers...)
)

// adjustPipes mends the two kinds of pipe that pipefail gets wrong.
func adjustPipes(file *syntax.File) (changed bool) {
	// inverted holds the pipes whose success means trouble, and negated those behind a `!`.
	inverted, negated := map[*syntax.BinaryCmd]bool{}, map[*syntax.BinaryCmd]bool{}
	toggle := func(set map[*syntax.BinaryCmd]bool, statements ...*syntax.Stmt) {
		for _, pipe := range pipesIn(statements) {
			set[pipe] = !set[pipe]
		}
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.IfClause:
			toggle(inverted, node.Cond...)
		case *syntax.WhileClause:
			toggle(inverted, node.Cond...)
		case *syntax.Stmt:
			if list := joinedBy(syntax.AndStmt, node); list != nil && calls(list.Y, isFailure) {
				toggle(inverted, list.X)
			} else if node.Negated {
				toggle(inverted, node)
				toggle(negated, node)
			}
		}
	}
	for _, pipe := range pipesIn(file.Stmts) {
		switch matches := slices.Contains(matchers, programOf(pipe.Y)); {
		case inverted[pipe] && (matches || negated[pipe]):
			// `! lint | grep error` must not pass because lint failed.
			pipe.X, changed = wrap(pipe.X, "|| true"), true
		case matches:
			// `grep -q` leaves at its first match, which would kill the writer. Only an endless one may die of that.
			pipe.X, pipe.Y = wrap(pipe.X, `|| [ $? = 141 ]`), wrap(pipe.Y, "&& head -c 100000000 >/dev/null")
			changed = true
		}
	}
	return changed
}

// stopAtFailures covers the lines that `sh -e` passes over: `! grep TODO src`, and `pytest && mypy` if pytest fails.
// It leaves guards, such as `[ -f x ] && y` and `curl x && break`.
func stopAtFailures(file *syntax.File) (changed bool) {
	var blocks [][]*syntax.Stmt
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.IfClause:
			blocks = append(blocks, node.Then)
		case *syntax.ForClause:
			blocks = append(blocks, node.Do)
		case *syntax.WhileClause:
			blocks = append(blocks, node.Do)
		}
	}
	if len(file.Stmts) > 1 {
		blocks = append(blocks, file.Stmts)
	}
	for _, lines := range blocks {
		for i, line := range lines {
			first := line
			for joinedBy(syntax.AndStmt, first) != nil {
				first = joinedBy(syntax.AndStmt, first).X
			}
			isGuard := first != line && (calls(line, isJump) || slices.Contains(conditions, programOf(first)))
			if (first != line || line.Negated) && !isGuard && !line.Background {
				lines[i], changed = wrap(line, "|| false"), true
			}
		}
	}
	return changed
}

// wrap gives `{ statement rest; }`, where rest starts with && or ||.
func wrap(statement *syntax.Stmt, rest string) *syntax.Stmt {
	file, _ := parse("{ placeholder " + rest + "; }") // Its callers give valid text.
	file.Stmts[0].Cmd.(*syntax.Block).Stmts[0].Cmd.(*syntax.BinaryCmd).X = statement
	return file.Stmts[0]
}

func joinedBy(operator syntax.BinCmdOperator, statement *syntax.Stmt) *syntax.BinaryCmd {
	if list, ok := statement.Cmd.(*syntax.BinaryCmd); ok && list.Op == operator {
		return list
	}
	return nil
}

// pipesIn gives each pipe once, as all that writes (X) and the last reader (Y).
func pipesIn(statements []*syntax.Stmt) (pipes []*syntax.BinaryCmd) {
	writers := map[*syntax.Stmt]bool{}
	for node := range syntax.Preorder(&syntax.File{Stmts: statements}) {
		if statement, ok := node.(*syntax.Stmt); ok {
			if pipe := joinedBy(syntax.Pipe, statement); pipe != nil {
				if writers[pipe.X] = true; !writers[statement] {
					pipes = append(pipes, pipe)
				}
			}
		}
	}
	return pipes
}

// calls reports whether a statement holds a command of some kind, which is told by its first and last word.
func calls(statement *syntax.Stmt, isOfKind func(first, last string) bool) bool {
	for node := range syntax.Preorder(statement) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 &&
			isOfKind(call.Args[0].Lit(), call.Args[len(call.Args)-1].Lit()) {
			return true
		}
	}
	return false
}

func isFailure(first, last string) bool {
	return first == "false" || first == "exit" && last != "exit" && last != "0"
}

func isJump(first, _ string) bool {
	return slices.Contains([]string{"false", "exit", "break", "continue"}, first)
}

func programOf(statement *syntax.Stmt) string {
	switch command := statement.Cmd.(type) {
	case *syntax.TestClause:
		return "test"
	case *syntax.CallExpr:
		if len(command.Args) > 0 {
			return path.Base(command.Args[0].Lit())
		}
	}
	return ""
}
