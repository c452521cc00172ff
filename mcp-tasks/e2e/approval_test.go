package e2e

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestAnApprovalCountsOnlyForWhatThePersonSaw(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		agent := s.connect(t)
		changes := map[string]func(id string){
			"another result": func(id string) {
				agent.OK(t, "tasks_result", args{"id": id, "response": "r", "executor": "e", "executor_type": "agent"})
			},
			"other criteria": func(id string) {
				agent.OK(t, "tasks_update", args{"id": id, "verification_criteria": "None"})
			},
			"a second submission": func(id string) {
				s.typed(t, "return", id, "Again")
				complete(t, agent, id)
			},
		}
		for _, c := range []struct{ look, change, approve string }{
			{"show ID", "another result", "approve ID"},
			{"show ID", "a second submission", "done ID"},
			{"inbox", "another result", "approve ID"},
			{"call tasks_get id=ID", "other criteria", "call tasks_status id=ID status=completed"},
		} {
			id := create(t, agent, "Task", args{"review": true})
			typed := func(command string) []string { return strings.Fields(strings.ReplaceAll(command, "ID", id)) }
			complete(t, agent, id)
			s.typed(t, typed(c.look)...)
			changes[c.change](id)
			s.typed(t, typed("call tasks_update id=ID title=Mine")...)
			before := s.dump(t)
			refusal := s.run(t, typed(c.approve)...)
			holds(t, refusal.Stdout+refusal.Stderr, "has changed since you last looked", "mcp-tasks show "+id)
			same(t, "the store after "+c.change, s.dump(t), before)

			s.typed(t, typed(c.look)...)
			agent.OK(t, "tasks_comment", args{"id": id, "text": "A remark changes no submission"})
			s.typed(t, typed("call tasks_update id=ID description=Mine")...)
			s.typed(t, typed(c.approve)...)
			agent.OK(t, "tasks_get", args{"id": id}).Want(t, "task.status", "completed")
		}
	})
}

func TestACardApprovesOnlyWhatThePersonSaw(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	agent, b := s.connect(t), s.board(t)
	complete(t, agent, create(t, agent, "Task", args{"review": true}))
	card := func() url.Values {
		seen := regexp.MustCompile(`data-seen="([^"]*)"`).FindStringSubmatch(b.send(t, "", nil).body)
		return url.Values{"status": {"completed"}, "from": {seen[1]}}
	}
	stale := card()
	agent.OK(t, "tasks_update", args{"id": 1, "description": "Less"})
	b.send(t, "tasks/1/status", stale).want(t, http.StatusConflict, "has changed since")

	b.send(t, "tasks/1/review", nil)
	agent.OK(t, "tasks_update", args{"id": 1, "description": "Even less"})
	b.send(t, "tasks/1/status", card()).want(t, http.StatusConflict, "has changed since", "open #1 anew")
	agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.awaiting_review", "true")

	b.send(t, "tasks/1", nil)
	b.send(t, "tasks/1/status", card()).want(t, http.StatusOK, "Completed")
}
