//go:build unix

package testkit

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// The hosts that the client of an SSH knows.
const (
	SSHHost         = "bastion"
	SSHHostByJump   = "behind-bastion" // the same server, reached through SSHHost
	SSHHostStranger = "stranger"       // the same server, but its key is not among the known hosts
)

// SSH is a private sshd on a free loopback port, which only forwards connections, and a client set up for it.
type SSH struct {
	dir     string
	process *exec.Cmd
}

const sshdConfig = `ListenAddress 127.0.0.1:%[2]d
HostKey %[1]s/host_key
AuthorizedKeysFile %[1]s/user_key.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
MaxSessions 0
`

const sshConfig = `Host ` + SSHHostByJump + `
  ProxyJump ` + SSHHost + `
Host ` + SSHHostStranger + `
  UserKnownHostsFile %[1]s/none
Host *
  HostName 127.0.0.1
  Port %[2]d
  User %[3]s
  IdentityFile %[1]s/user_key
  IdentityAgent none
  UserKnownHostsFile %[1]s/known_hosts
  GlobalKnownHostsFile none
`

// sshWrapper stands first on PATH, since ssh finds the user's configuration by the account, and not by HOME.
const sshWrapper = `#!/bin/sh
echo $$ >%[1]s/client.pid
exec %[2]s -F %[1]s/ssh_config "$@"
`

// StartSSH starts the server, and waits until it listens.
func StartSSH() (_ *SSH, err error) {
	dir, err := os.MkdirTemp("/tmp", "mcp-sshd-")
	if err != nil {
		return nil, err
	}
	s := &SSH{dir: dir}
	if err := s.start(); err != nil {
		s.Close()
		return nil, fmt.Errorf("starting a private sshd (`deploy/require.sh sshd` installs it): %w", err)
	}
	return s, nil
}

func (s *SSH) start() error {
	port, err := FreePort()
	if err != nil {
		return err
	}
	account, err := sshAccount()
	if err != nil {
		return err
	}
	if err := s.writeFiles(port, account.Username); err != nil {
		return err
	}
	log := filepath.Join(s.dir, "log")
	sshd := command(findProgram("sshd"), "-D", "-E", log, "-f", filepath.Join(s.dir, "sshd_config"))
	if os.Geteuid() == 0 {
		uid, _ := strconv.ParseUint(account.Uid, 10, 32)
		gid, _ := strconv.ParseUint(account.Gid, 10, 32)
		sshd.SysProcAttr = cmp.Or(sshd.SysProcAttr, new(syscall.SysProcAttr))
		sshd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		for _, path := range []string{s.dir, filepath.Join(s.dir, "host_key"), filepath.Join(s.dir, "user_key.pub")} {
			err = errors.Join(err, os.Chown(path, int(uid), int(gid)))
		}
	}
	if err = errors.Join(err, sshd.Start()); err != nil {
		return err
	}
	s.process = sshd
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(int(port))); err == nil {
			return conn.Close()
		}
	}
	text, err := os.ReadFile(log) //nolint:gosec // It is in our own temporary folder.
	return errors.Join(fmt.Errorf("it does not listen: %s", text), err)
}

// sshAccount is not root, as which sshd would need the system's own set-up for it.
func sshAccount() (*user.User, error) {
	if os.Geteuid() == 0 {
		return user.Lookup("daemon")
	}
	return user.Current()
}

func (s *SSH) writeFiles(port uint16, account string) error {
	for _, key := range []string{"host_key", "user_key"} {
		keygen := command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(s.dir, key))
		if output, err := keygen.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	hostKey, err := os.ReadFile(filepath.Join(s.dir, "host_key.pub"))
	err = errors.Join(err, os.Mkdir(filepath.Join(s.dir, "bin"), 0o700))
	for name, text := range map[string]string{
		"sshd_config": fmt.Sprintf(sshdConfig, s.dir, port),
		"ssh_config":  fmt.Sprintf(sshConfig, s.dir, port, account),
		"known_hosts": fmt.Sprintf("[127.0.0.1]:%d %s", port, hostKey),
		"bin/ssh":     fmt.Sprintf(sshWrapper, s.dir, findProgram("ssh")),
	} {
		//nolint:gosec // One is a program, and sshd may read another as a different user. The folder is private.
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o755))
	}
	return err
}

// Path is the variable that gives a binary this server's client as its ssh.
func (s *SSH) Path() string { return "PATH=" + filepath.Join(s.dir, "bin") + ":" + os.Getenv("PATH") }

// Dir holds the files of the server and of its client.
func (s *SSH) Dir() string { return s.dir }

// ClientPID is the process id of the client that was started last.
func (s *SSH) ClientPID() (int, error) {
	text, err := os.ReadFile(filepath.Join(s.dir, "client.pid"))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// Close ends the server and removes its folder.
func (s *SSH) Close() {
	if s.process != nil {
		_ = s.process.Process.Kill() // It may have ended already.
		_ = s.process.Wait()
	}
	_ = os.RemoveAll(s.dir)
}
