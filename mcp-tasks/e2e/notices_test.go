package e2e

import "testing"

func TestNoticesOutliveAClockThatGoesBackAndAClearedHistory(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		holder, other := s.connect(t), s.connect(t)
		claimNew(t, holder, "Mine")
		create(t, other, "Second", nil)
		other.OK(t, "tasks_comment", args{"id": 2, "text": "Before the claim"})
		holder.OK(t, "execute_task", args{"taskId": 2}).Want(t, "notices", "")

		for _, cleared := range []bool{false, true} {
			if cleared {
				other.OK(t, "clear_conversation_log", args{"confirm": true})
			}
			other.OK(t, "tasks_comment", args{"id": 1, "text": "Mind the index"})
			s.exec(t, "UPDATE mcp_task_log SET created_at = '2020-10-25 02:10:00' WHERE summary LIKE '%the index%'")
			told := holder.OK(t, "tasks_get", args{"id": 2}).Want(t, "notices.#", "2")
			holds(t, told.Get("notices.0"), "task 1", "Mind the index")
			holder.OK(t, "tasks_list", nil).Want(t, "notices", "")
		}
	})
}
