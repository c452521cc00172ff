//go:build unix

package process

// This file tells what a statement of a shell script is, and changes none.

import (
	"cmp"
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

var (
	matchers = []string{"grep", "egrep", "fgrep", "rg"}
	// questions are the commands for which "no" is an answer, and not a failure.
	questions = append([]string{"[", "test", "command", "which", "type", "hash"}, matchers...)
)

// statementsIn gives each statement before those that it holds.
func statementsIn(root syntax.Node) (statements []*syntax.Stmt) {
	for node := range syntax.Preorder(root) {
		if statement, ok := node.(*syntax.Stmt); ok {
			statements = append(statements, statement)
		}
	}
	return statements
}

// joinedBy takes |& for a pipe too.
func joinedBy(operator syntax.BinCmdOperator, statement *syntax.Stmt) *syntax.BinaryCmd {
	list, ok := statement.Cmd.(*syntax.BinaryCmd)
	if ok && (list.Op == operator || operator == syntax.Pipe && list.Op == syntax.PipeAll) {
		return list
	}
	return nil
}

// lastOf gives the command with which some statements end.
func lastOf(statements ...*syntax.Stmt) *syntax.Stmt {
	if len(statements) == 0 {
		return &syntax.Stmt{}
	}
	last := statements[len(statements)-1]
	switch command := last.Cmd.(type) {
	case *syntax.Block:
		return lastOf(command.Stmts...)
	case *syntax.Subshell:
		return lastOf(command.Stmts...)
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt {
			return lastOf(command.Y)
		}
	}
	return last
}

func loopBody(statement *syntax.Stmt) []*syntax.Stmt {
	switch loop := statement.Cmd.(type) {
	case *syntax.ForClause:
		return loop.Do
	case *syntax.WhileClause:
		return loop.Do
	}
	return nil
}

// isRetry reports whether a statement leaves its loop once a program succeeds.
func isRetry(statement *syntax.Stmt) bool {
	if list := joinedBy(syntax.OrStmt, statement); list != nil {
		return isRetry(list.X)
	}
	var attempt, then *syntax.Stmt
	if list := joinedBy(syntax.AndStmt, statement); list != nil {
		attempt, then = lastOf(list.X), lastOf(list.Y)
	} else if clause, ok := statement.Cmd.(*syntax.IfClause); ok {
		attempt, then = lastOf(clause.Cond...), lastOf(clause.Then...)
	}
	return attempt != nil && programOf(then) == "break" && !attempt.Negated && !isQuestion(attempt) &&
		!slices.Contains([]string{"", assignment}, programOf(attempt))
}

func isQuestion(statement *syntax.Stmt) bool {
	if list := cmp.Or(joinedBy(syntax.AndStmt, statement), joinedBy(syntax.OrStmt, statement)); list != nil {
		return isQuestion(list.X) && isQuestion(list.Y)
	}
	return slices.Contains(questions, programOf(statement))
}

// isConsequence reports whether the end of an && list shows that its start was a condition.
func isConsequence(end *syntax.Stmt) bool {
	return slices.Contains([]string{"false", "exit", "return", "break", "continue", assignment}, programOf(lastOf(end)))
}

func isFailure(statements ...*syntax.Stmt) bool {
	last := lastOf(statements...)
	if name := programOf(last); name == "exit" || name == "return" {
		arguments := last.Cmd.(*syntax.CallExpr).Args
		return len(arguments) > 1 && arguments[1].Lit() != "0"
	}
	return programOf(last) == "false"
}

// assignment is the "program" of a statement that only sets variables, and runs nothing.
const assignment = "="

func programOf(statement *syntax.Stmt) string {
	switch command := statement.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return "test"
	case *syntax.CallExpr:
		if len(command.Args) > 0 {
			return path.Base(command.Args[0].Lit())
		} else if len(statementsIn(command)) == 0 {
			return assignment
		}
	}
	return ""
}
