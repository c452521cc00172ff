//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// isRunning is false too for a process that has ended, and that nobody has waited for.
func isRunning(pid int) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output() //nolint:gosec // It is a number.
	return err == nil && !strings.Contains(string(state), "Z")
}

func TestSSH(t *testing.T) {
	t.Parallel()
	ssh, err := testkit.StartSSH()
	testkit.Must(t, err)
	t.Cleanup(ssh.Close)
	db := newDatabase(t, shop)
	policy := policyVariable(t, fmt.Sprintf(`{"connections": {
		"far": {"url": %[1]q, "ssh": %[2]q}, "jump": {"url": %[1]q, "ssh": %[3]q},
		"new": {"url": %[1]q, "ssh": %[4]q}}}`,
		urlOf(db), testkit.SSHHost, testkit.SSHHostByJump, testkit.SSHHostStranger))
	sockets, err := os.MkdirTemp("/tmp", "mcp-")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	start := func(t *testing.T, connection string) (c *testkit.Client, clientPID int) {
		c = connect(t, db, policy, ssh.Path(), "TMPDIR="+sockets)
		c.OK(t, "db_select", on(connection, query("SELECT COUNT(*) AS n FROM purchase"))).Want(t, "data.0.n", "3")
		clientPID, err := ssh.ClientPID()
		testkit.Must(t, err)
		return c, clientPID
	}

	t.Run("restarts when it dies", func(t *testing.T) {
		c, client := start(t, "far")
		deleted := c.OK(t, "db_delete", on("far", testkit.Args{"table": "purchase", "where": firstRow}))
		testkit.Must(t, syscall.Kill(client, syscall.SIGKILL))
		c.OK(t, "db_select", on("far", query("SELECT 1")))
		c.OK(t, "db_undo", on("far", testkit.Args{"undo_id": deleted.Get("undo_id")}))
	})
	t.Run("ends when its connection is edited", func(t *testing.T) {
		dir := t.TempDir()
		edit := func(keys string) string {
			entry := fmt.Sprintf(`{"url": %q%s}`, urlOf(db), keys)
			return writeFile(t, dir, "policy.json", `{"connections": {"far": `+entry+`}}`)
		}
		through := fmt.Sprintf(`, "ssh": %q`, testkit.SSHHost)
		c := connect(t, db, "MCP_DB_CONFIG="+edit(through), ssh.Path())
		c.OK(t, "db_tables", on("far", testkit.Args{}))
		client, err := ssh.ClientPID()
		testkit.Must(t, err)
		edit("")
		c.OK(t, "db_tables", on("far", testkit.Args{}))
		testkit.Eventually(t, "ssh is gone", func() bool { return !isRunning(client) })
		edit(through)
		c.OK(t, "db_tables", on("far", testkit.Args{}))
	})
	t.Run("says when nothing answers behind it", func(t *testing.T) {
		port, err := testkit.FreePort()
		testkit.Must(t, err)
		entry := fmt.Sprintf(`{"url": "mysql://u@127.0.0.1:%d/d", "ssh": %q}`, port, testkit.SSHHost)
		connect(t, db, policyVariable(t, `{"connections": {"far": `+entry+`}}`), ssh.Path()).
			Refused(t, "db_select", on("far", query("SELECT 1")), "behind ssh host bastion", "allows forwarding")
	})
	t.Run("never prompts", func(t *testing.T) {
		connect(t, db, policy, ssh.Path()).
			Refused(t, "db_select", on("new", query("SELECT 1")), "Host key verification failed", "ssh stranger")
	})
	for name, end := range map[string]func(*testkit.Client){
		"ends with us":            func(c *testkit.Client) { c.Stop() },
		"ends when we are killed": func(c *testkit.Client) { c.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			c, client := start(t, "jump")
			end(c)
			testkit.Eventually(t, "ssh and its socket are gone", func() bool {
				left, _ := os.ReadDir(sockets)
				return len(left) == 0 && !isRunning(client)
			})
		})
	}
}
