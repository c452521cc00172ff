// Package testkit runs the real parts for tests, the demo, the benchmark and the soak:
// a private database server, the built binaries, and MCP clients over stdio.
package testkit

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/dbpool"
)

// AdminUser may do everything on a private server.
const AdminUser = "admin"

// Server is a private MariaDB in a temporary folder, or a MySQL when TEST_MYSQLD names its mysqld.
// It reads no option file, and listens only on its own socket and on a free loopback port.
type Server struct {
	Dir      string
	Socket   string
	Port     uint16
	Password string // of AdminUser
	IsMySQL  bool
	Admin    *sqlx.DB // takes several statements at once

	program string
	flags   []string
	process *exec.Cmd
	exited  chan struct{}
}

// StartServer creates and starts a server, with flags added to its command line.
func StartServer(flags ...string) (*Server, error) {
	// Not os.TempDir: a socket's path must stay under about 100 bytes.
	dir, err := os.MkdirTemp("/tmp", "mcp-mariadb-")
	if err != nil {
		return nil, err
	}
	s := &Server{Dir: dir, Socket: filepath.Join(dir, "socket"), Password: rand.Text(), program: os.Getenv("TEST_MYSQLD")}
	s.IsMySQL = s.program != ""
	if err = s.install(flags); err == nil {
		s.flags = append(s.flags, flags...)
		err = s.Start()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) install(flags []string) error {
	common := []string{
		"--no-defaults",
		"--datadir=" + filepath.Join(s.Dir, "data"),
		"--tmpdir=" + s.Dir,
		"--innodb-buffer-pool-size=64M",
	}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	var installer *exec.Cmd
	if s.IsMySQL {
		// With its new default, MySQL 9.6 rejects a valid update that cascades over two levels.
		common = append(common, "--skip-log-bin", "--mysqlx=off", "--loose-innodb-native-foreign-keys=ON")
		// MySQL fixes some settings, such as the letter case of names, when it is initialized.
		installer = command(s.program, slices.Concat(common, flags, []string{"--initialize-insecure"})...)
	} else {
		common = append(common, "--innodb-log-file-size=32M", "--character-set-server=utf8mb4")
		s.program = findProgram("mariadbd")
		installer = command(findProgram("mariadb-install-db"), append(common, "--skip-test-db", "--skip-name-resolve")...)
	}
	if output, err := installer.CombinedOutput(); err != nil {
		return fmt.Errorf("creating a private database server (`make mariadb` installs the programs): %w\n%s", err, output)
	}

	var err error
	if s.Port, err = FreePort(); err != nil {
		return err
	}
	accounts := filepath.Join(s.Dir, "accounts.sql")
	s.flags = slices.Concat(common, []string{
		"--socket=" + s.Socket, "--bind-address=127.0.0.1", "--port=" + strconv.Itoa(int(s.Port)), "--skip-name-resolve",
		"--pid-file=" + filepath.Join(s.Dir, "pid"), "--log-error=" + s.logPath(), "--init-file=" + accounts,
		"--max-connections=500", "--max-allowed-packet=128M",
	})
	if s.Admin, err = OpenScripts(s.Settings("")); err != nil {
		return err
	}
	return os.WriteFile(accounts, fmt.Appendf(nil,
		"CREATE USER IF NOT EXISTS %[1]s IDENTIFIED BY '%[2]s';\nGRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;\n",
		AdminUser, s.Password), 0o600)
}

// Start starts the server again after Kill, on the same data and port, and waits until it answers.
func (s *Server) Start() error {
	process, exited := command(s.program, s.flags...), make(chan struct{})
	if err := process.Start(); err != nil {
		return err
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // It ends by being killed.
		close(exited)
	}()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for {
		err := s.Admin.PingContext(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		log, readErr := os.ReadFile(s.logPath())
		return fmt.Errorf("%s did not start: %w\n%s", s.program, errors.Join(err, readErr), log)
	}
}

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill() // It may have ended already.
		<-s.exited
	}
}

// Close ends the server and removes its folder.
func (s *Server) Close() {
	if s.Admin != nil {
		_ = s.Admin.Close()
	}
	s.Kill()
	_ = os.RemoveAll(s.Dir)
}

// Settings reach one of the server's databases over TCP as AdminUser.
func (s *Server) Settings(database string) dbpool.Settings {
	return dbpool.Settings{
		Host:     "127.0.0.1",
		Port:     s.Port,
		User:     AdminUser,
		Password: s.Password,
		Name:     database,
		TLS:      dbpool.TLSPreferred,
	}
}

func (s *Server) logPath() string { return filepath.Join(s.Dir, "error.log") }

// OpenScripts opens a pool that takes several statements at once. Unlike the servers' pools, it keeps its sessions.
func OpenScripts(settings dbpool.Settings) (*sqlx.DB, error) {
	config, err := settings.DriverConfig()
	if err != nil {
		return nil, err
	}
	config.MultiStatements = true
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sqlx.NewDb(sql.OpenDB(connector), "mysql")
	db.SetMaxOpenConns(dbpool.MaxConnections)
	db.SetMaxIdleConns(4)
	return db, nil
}

// FreePort returns a loopback port on which nothing listens.
func FreePort() (uint16, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return portOf(listener), listener.Close()
}

func portOf(listener net.Listener) uint16 {
	address, _ := listener.Addr().(*net.TCPAddr)
	return address.AddrPort().Port()
}

// findProgram also looks in the sbin folders, which are often off a user's PATH.
func findProgram(name string) string {
	for _, dir := range []string{"", "/usr/sbin", "/usr/local/sbin", "/usr/libexec"} {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return name
}

// command prepares a child process that ends with this one, where the system allows.
func command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...) //nolint:gosec // Tests choose the programs that they run.
	cmd.SysProcAttr = endWithParent()
	return cmd
}
