package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/mcp-tasks/internal/worker/agentlog"
	"mcp-servers/shared/contracts"
)

var (
	errAsked   = errors.New("the task waits for a person's answer")
	errTimeout = errors.New("the run timed out")
)

// runAgent makes one attempt and stores it. It gives nil if the agent has finished, and its work can be delivered.
func (j *job) runAgent(ctx context.Context, number int, feedback string) (err error) {
	if err := cmp.Or(j.checkBudget(), ctx.Err()); err != nil {
		return err
	}
	resumed := j.tree.Resumed || j.attempt != nil
	if j.attempt, err = j.service.BeginAttempt(ctx, j.run, j.Name, j.tree.Branch); err != nil {
		return err
	}
	briefing, earlierComments := agentBriefing(j.run.Briefing, feedback, resumed, j.config.Checks), j.run.Comments
	log, started := agentlog.New(), time.Now()
	command := j.commandFor(briefing, log)
	exitCode, err := j.supervise(ctx, command, log, fmt.Sprintf("%s, attempt %d of %d", j.Name, number, j.Attempts))
	outcome := log.Close()
	failure := j.failureOf(ctx, command, exitCode, err, outcome, log)

	result := j.resultOf(outcome, failure)
	result.Request = storable(briefing, validators.MaxLongText)
	result.DurationMS = new(time.Since(started).Milliseconds())
	j.spend(result, errors.Is(err, errTimeout) || ctx.Err() != nil)
	j.answer, j.attempt.Output, j.attempt.Stage = outcome.Answer, log.Recent(), domain.AttemptAnswered
	if failure != nil {
		j.attempt.Stage = domain.AttemptEnded
	}
	if err := j.service.FinishAttempt(ctx, j.run, j.attempt, log.Transcript(), result); err != nil {
		return err
	}
	if err := j.keepWhatItLeft(ctx, failure, earlierComments); err != nil {
		return err
	}
	if j.endPauses(); j.Budget != nil && result.CostUSD == nil {
		return j.noCost()
	}
	return nil
}

// keepWhatItLeft commits the work of an attempt that is not to be delivered, and says why it is not.
func (j *job) keepWhatItLeft(ctx context.Context, failure error, earlier []domain.Comment) error {
	asked := slices.ContainsFunc(j.run.Comments, func(comment domain.Comment) bool {
		return comment.Kind == domain.Question && (len(earlier) == 0 || comment.ID > earlier[0].ID)
	})
	_, ownFailure := errors.AsType[setback](failure)
	switch {
	case failure != nil && !ownFailure:
	case j.run.Task.AwaitingAnswer:
		failure = errAsked
	case asked && failure == nil:
		failure = setback{"You asked a question, and a person has answered it; see the comments.", true}
	case failure == nil:
		return nil
	}
	j.attempt.Stage = domain.AttemptEnded
	_ = j.commit(ctx) // Otherwise it stays in the work tree, and the next attempt hears why.
	return failure
}

func (j *job) commandFor(briefing string, log *agentlog.Log) process.Command {
	server := mcpServer{j.self, map[string]string{workerVariable: j.settings.path(), rootVariable: j.tree.Root}}
	arguments := j.command.arguments(server)
	// Shell's environment finds the project's own programs.
	environment := j.projectIn(j.tree).Shell("").Env
	path := os.Getenv("PATH")
	for _, variable := range environment {
		if value, isPath := strings.CutPrefix(variable, "PATH="); isPath {
			path = value
		}
	}
	environment = append(environment, "PATH="+pathWith(j.self, path), taskVariable+"="+strconv.FormatInt(j.task.ID, 10))
	for name, value := range server.Env {
		environment = append(environment, name+"="+value)
	}
	return process.Command{
		Dir: j.tree.Root, Program: arguments[0], Args: arguments[1:], Env: environment, Tethered: true,
		Stdin: strings.NewReader(briefing), Stdout: log, Stderr: log.Stderr(),
	}
}

// supervise runs the agent, and shows its latest output on the terminal and the board.
func (j *job) supervise(ctx context.Context, command process.Command, log *agentlog.Log, step string) (int, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, j.Timeout, errTimeout)
	defer cancel()
	j.report("%s", step)
	shown := ""
	stop := process.Every(time.Second, func() {
		if recent := log.Recent(); recent != shown {
			shown = recent
			j.Activity(Activity{j.task, step, lastLines(recent, 1)})
			_ = j.service.ShowOutput(context.WithoutCancel(ctx), j.attempt.ID, recent) // The work goes on without.
		}
	})
	defer stop()
	return command.Run(ctx)
}

// failureOf gives nil for a run that ended well, a setback for one that did not, and any other error for one that
// says nothing about the task.
func (j *job) failureOf(
	ctx context.Context, command process.Command, exitCode int, err error, outcome agentlog.Outcome, log *agentlog.Log,
) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errTimeout):
		return setback{feedback: fmt.Sprintf("The agent timed out, and was stopped after %s (--timeout).", j.Timeout)}
	case err != nil:
		return contracts.Errorf(contracts.Unavailable, "the agent %q could not be started: %w", j.Name, err)
	case exitCode == 0 && outcome.Failure == "":
		return nil
	}
	lastWords, subject := outcome.Failure, ""
	if lastWords == "" { // Plain output may be about the task.
		lastWords, subject = lastLines(log.Recent(), 5), j.task.Title
	}
	if fault := agentFault(j.Name, command.Args, exitCode, lastWords, subject); fault != nil {
		return fault
	}
	return setback{feedback: fmt.Sprintf("The agent failed with exit code %d:\n%s", exitCode, lastWords)}
}

// resultOf gives a partial result for a run that ended well, since its work is not yet checked.
func (j *job) resultOf(outcome agentlog.Outcome, failure error) *contracts.TaskResult {
	answer := cmp.Or(strings.TrimSpace(outcome.Answer), "The agent gave no answer.")
	result := &contracts.TaskResult{
		Executor: j.Name, ExecutorType: j.command.kind, Status: contracts.ResultPartial,
		ModelName:    storable(cmp.Or(outcome.Model, j.Model), validators.MaxName),
		Response:     storable(answer, validators.MaxLongText),
		TokensInput:  within(outcome.InputTokens, validators.MaxTokens),
		TokensOutput: within(outcome.OutputTokens, validators.MaxTokens),
		CostUSD:      within(outcome.Cost, validators.MaxCost),
	}
	if errors.Is(failure, context.Canceled) {
		failure = errors.New("the work was interrupted")
	}
	if failure != nil {
		result.Status, result.ErrorMessage = contracts.ResultError, storable(failure.Error(), validators.MaxText)
	}
	return result
}

// within counts a figure that cannot be right as unknown.
func within[N ~int64](figure *N, highest N) *N {
	if figure == nil || *figure < 0 || *figure > highest {
		return nil
	}
	return figure
}
