package worker

import (
	"regexp"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// passingFault keeps the agent from working for a while, as a rate limit does.
type passingFault struct{ error }

func (f passingFault) Unwrap() error { return f.error }

// Exit codes that shells and sysexits.h give a meaning.
const exitTryLater, exitCannotRun, exitNotFound = 75, 126, 127

// agentFault spots a failed run that is not the task's fault, by its exit code or by the agent's last words.
// The programs have no common codes for these, so it goes by wording. Words of the subject, such as
// "Add a rate limit", tell nothing.
func agentFault(name string, arguments []string, exitCode int, lastWords, subject string) error {
	plain := func(text string) string {
		return strings.NewReplacer("_", " ", "-", " ").Replace(strings.ToLower(text))
	}
	says := func(pattern string) bool {
		return slices.ContainsFunc(regexp.MustCompile("(?i)"+pattern).FindAllString(lastWords, -1),
			func(words string) bool { return !strings.Contains(plain(subject), plain(words)) })
	}
	explained := func(cause, next string) error {
		return contracts.Errorf(contracts.Unavailable, "the agent %q %s: %q; %s",
			name, cause, domain.Excerpt(lastWords, 300), next)
	}
	namesItsCommand := slices.ContainsFunc(arguments, func(argument string) bool {
		return len(argument) > len("-c") && strings.Contains(lastWords, argument)
	})
	switch {
	case says(`not logged in|run /login|(log|sign) ?in (again|first|required)|failed to authenticate|` +
		`authentication[ _](failed|error|required)|(invalid|missing|incorrect)[ _](x-)?api[ _-]key|` +
		`\b(status|error):? 40[13]\b|401 unauthorized|credit balance|insufficient[ _]quota|` +
		`missing environment variable`):
		return explained("is not logged in, or its account takes no work", "see to that, and start the work again")
	case exitCode == exitTryLater, says(`rate[ _-]?limit(ed|_error| exceeded| reached)?\b|` +
		`usage limit|hit your \w* ?limit|limit reached|` +
		`too many requests|overloaded|high demand|at capacity|\b(status|error):? (429|5\d\d)\b|` +
		`unable to connect|connection error|stream disconnected|error sending request`):
		return passingFault{explained("is rate-limited or cannot reach its model", "try later, or wait with --watch")}
	case says(`issue with the selected model|\b(status|error):? 404\b|model.{0,80}(not found|not supported)`):
		return explained("has no such model", "check --model and the agent's own settings")
	case exitCode == exitCannotRun, exitCode == exitNotFound, says(`unknown option|unexpected argument`),
		namesItsCommand && says(`no such file|can(no|')t open|cannot find`):
		return explained("could not be started",
			"check its command, and commit any script that it names, since it runs in a new work tree")
	}
	return nil
}

// lastLines gives the end of an output, where a program says why it stopped.
func lastLines(output string, count int) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
