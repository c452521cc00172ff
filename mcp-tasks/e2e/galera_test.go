//go:build galera

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mcp-servers/shared/dev/testkit"
)

// startCluster starts Galera nodes on loopback. The server finds the script of its state transfer on PATH.
func startCluster(t *testing.T, size int) (nodes []*testkit.Server) {
	t.Helper()
	provider := cmp.Or(os.Getenv("TEST_GALERA"), "/usr/lib/galera/libgalera_smm.so")
	scripts, err := filepath.Abs("testdata")
	testkit.Must(t, err)
	t.Setenv("PATH", scripts+string(filepath.ListSeparator)+os.Getenv("PATH"))
	var members []string
	for range size {
		group, err := testkit.FreePort()
		testkit.Must(t, err)
		catchUp, err := testkit.FreePort()
		testkit.Must(t, err)
		address := fmt.Sprint("127.0.0.1:", group)
		nodes = append(nodes, testkit.NewServer(t,
			"--wsrep-on=ON", "--wsrep-provider="+provider, "--binlog-format=ROW", "--innodb-autoinc-lock-mode=2",
			"--wsrep-sst-method=copy", "--wsrep-node-address="+address,
			"--wsrep-cluster-address=gcomm://"+strings.Join(members, ","),
			fmt.Sprintf("--wsrep-provider-options=gmcast.listen_addr=tcp://%s;"+
				"ist.recv_addr=127.0.0.1:%d;gcache.size=16M",
				address, catchUp)))
		members = append(members, address)
		testkit.Eventually(t, "the node has joined", func() bool {
			var name, state string
			row := nodes[len(nodes)-1].Admin.QueryRow("SHOW STATUS LIKE 'wsrep_local_state_comment'")
			return row.Scan(&name, &state) == nil && state == "Synced"
		})
	}
	return nodes
}

// clusterStore gives one new database as each node serves it.
func clusterStore(t *testing.T, nodes []*testkit.Server) (stores []*store) {
	t.Helper()
	name := nodes[0].NewDatabase(t).Name
	for _, node := range nodes {
		_, err := node.Admin.Exec("SET SESSION wsrep_sync_wait = 1; SELECT 1")
		testkit.Must(t, err)
		db, err := testkit.OpenScripts(node.Settings(name))
		testkit.Must(t, err)
		t.Cleanup(func() { _ = db.Close() })
		stores = append(stores, storeOn(t, &testkit.Database{Name: name, DB: db, Server: node}))
	}
	return stores
}

func TestGalera(t *testing.T) {
	nodes := startCluster(t, 3)
	t.Run("first calls on every node at once", func(t *testing.T) {
		for range 3 {
			var calls []call
			for _, s := range clusterStore(t, nodes) {
				calls = append(calls, call{s.connect(t), "tasks_create", args{"title": "a"}})
			}
			for _, answer := range together(t, calls...) {
				answer.Want(t, "success", "true")
			}
			calls[0].client.OK(t, "tasks_list", `{}`).Want(t, "total", "3")
		}
	})
	t.Run("a read sees the last write of another node", func(t *testing.T) {
		stores := clusterStore(t, nodes)
		writer, reader := stores[0].connect(t), stores[1].connect(t)
		for i := range 200 {
			id := create(t, writer, fmt.Sprint("task ", i), nil)
			reader.OK(t, "tasks_get", args{"id": id})
			reader.OK(t, "tasks_update", args{"id": id, "title": "seen"})
			writer.OK(t, "tasks_list", `{"search":"seen"}`).Want(t, "total", fmt.Sprint(i+1))
		}
	})
	t.Run("two nodes can't each add half of a cycle", func(t *testing.T) {
		stores := clusterStore(t, nodes)
		one, other := stores[0].connect(t), stores[1].connect(t)
		for range 100 {
			a, b := create(t, one, "a", nil), create(t, other, "b", nil)
			answers := together(t, call{one, "tasks_update", args{"id": a, "add_depends_on": b}},
				call{other, "tasks_update", args{"id": b, "add_depends_on": a}})
			if answers[0].Get("success") == answers[1].Get("success") {
				t.Fatalf("exactly one must succeed:\n%s\n%s", answers[0].Text, answers[1].Text)
			}
			holds(t, answers[0].Text+answers[1].Text, "cycle")
		}
	})
	t.Run("a clear and a restore lose nothing that another node adds meanwhile", func(t *testing.T) {
		stores := clusterStore(t, nodes)
		cleaner, writer := stores[0].connect(t), stores[1].connect(t)
		for i := range 30 {
			create(t, cleaner, "a", nil)
			add := call{writer, "tasks_create", args{"title": "b"}}
			cleared := together(t, call{cleaner, "clear_all_tasks", args{"confirm": true}}, add)[0]
			restored := together(t, call{cleaner, "tasks_restore", args{"backup": cleared.Get("backup")}}, add)[0]
			if cleared.Get("success") != "true" || restored.Get("success") != "true" {
				t.Fatalf("the clear gave %.500s\nand the restore %.500s", cleared.Text, restored.Text)
			}
			writer.OK(t, "tasks_list", `{}`).Want(t, "total", fmt.Sprint(3*(i+1)))
		}
	})
	t.Run("a queue is drained once though a node dies", func(t *testing.T) { drainAndKill(t, nodes) })
}

func drainAndKill(t *testing.T, nodes []*testkit.Server) {
	const tasks, agentsPerNode, doomed = 800, 2, 2
	stores := clusterStore(t, nodes)
	var batch []args
	for i := range tasks {
		batch = append(batch, args{"name": fmt.Sprint("task ", i), "description": "d"})
	}
	planner := stores[0].connect(t)
	planner.OK(t, "split_tasks", args{"isOverwrite": false, "tasks": batch})

	var mu sync.Mutex
	claimed, acknowledged := map[string]int{}, map[string]bool{}
	var working sync.WaitGroup
	for i := range len(nodes) * agentsPerNode {
		node := i % len(nodes)
		agent := stores[node].connect(t, "MCP_TASKS_LEASE=20s")
		try := func(tool string, arguments any) testkit.Reply {
			answer, err := agent.Call(t.Context(), tool, arguments)
			if err != nil {
				t.Error(err)
			}
			return answer
		}
		working.Go(func() {
			for deadline := time.Now().Add(15 * time.Minute); time.Now().Before(deadline) && !t.Failed(); {
				answer := try("tasks_next", `{}`)
				id := answer.Get("task.id")
				if id != "" {
					mu.Lock()
					if claimed[id]++; claimed[id] > 1 && answer.Get("resumed") != "true" {
						t.Errorf("task %s was claimed twice", id)
					}
					// The node dies while one of its agents holds a task.
					if node == doomed && len(claimed) > tasks/3 {
						nodes[doomed].Kill()
					}
					mu.Unlock()
					answer = try("tasks_status", args{"id": id, "status": "completed", "result": "done"})
				}
				switch {
				case answer.Get("success") != "true":
					if node != doomed {
						t.Errorf("an agent on a live node got %s", answer.Text)
					}
					return
				case id != "":
					mu.Lock()
					acknowledged[id] = true
					mu.Unlock()
				case !strings.Contains(answer.Get("reason"), "In progress"):
					return
				default:
					time.Sleep(200 * time.Millisecond)
				}
			}
		})
	}
	working.Wait()

	resumed := 0
	for _, count := range claimed {
		resumed += count - 1
	}
	if resumed < 1 || resumed > agentsPerNode || len(acknowledged) < tasks-agentsPerNode {
		t.Errorf("%d tasks were resumed and %d completions acknowledged", resumed, len(acknowledged))
	}
	for _, s := range stores[:doomed] {
		s.connect(t).OK(t, "tasks_statistics", `{}`).
			Want(t, "by_status.completed", fmt.Sprint(tasks), "results", fmt.Sprint(tasks))
	}
}
