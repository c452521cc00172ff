package mariadb

import (
	"context"
	"database/sql/driver"
	"strconv"
	"time"

	"mcp-servers/shared/dbpool"
)

const (
	// killTimeout bounds the sending of KILL QUERY to a server that may not be answering.
	killTimeout = time.Second
	// killGrace is how long a killed statement has to report its end before its socket is closed.
	killGrace = 250 * time.Millisecond
	// maxKillAttempts is how many connections are opened in search of the right server behind a load balancer.
	maxKillAttempts = 10
)

// serverInstance is an expression that tells one run of one server from any other. A connection's id means
// something only within that run. The high bits of UUID_SHORT hold the second at which the server started.
const serverInstance = "CONCAT_WS(' ', @@hostname, @@port, @@server_id, UUID_SHORT() >> 24)"

// ownID asks in exactly the words for which ProxySQL gives the id that it later translates in a KILL.
func (c *connection) ownID(ctx context.Context) (uint64, error) {
	row, err := dbpool.QueryRow(ctx, c, "SELECT CONNECTION_ID()")
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(row[0], 10, 64)
}

// abort kills the running statement and gives the work a moment to see that, so that its outcome is
// known. Failing that it cuts the connection, and kills whatever the work has sent meanwhile.
func (s *Session) abort(ended <-chan struct{}) {
	reached := s.kill()
	select {
	case <-ended:
	case <-time.After(killGrace):
		_ = s.conn.wire.Close()
		if reached {
			s.kill()
		}
	}
}

// kill stops the session's statement from a connection of its own, as the pools may be full. Behind a load balancer
// that connection may reach another server, where the same id is someone else's. It reports whether it got through.
func (s *Session) kill() bool {
	ctx, cancel := context.WithTimeout(dbpool.Urgent(context.Background()), killTimeout)
	defer cancel()
	for range maxKillAttempts {
		conn, err := dbpool.Queue(ctx, s.db.config, func(ctx context.Context) (driver.Conn, error) {
			return dbpool.Connect(ctx, s.db.config)
		})
		if err != nil {
			return false
		}
		killer := &connection{driverConn: conn.(driverConn)}
		row, err := dbpool.QueryRow(ctx, killer, "SELECT "+serverInstance+" LIMIT 1")
		sameServer := err == nil && row[0] == s.conn.instance
		if sameServer {
			err = killer.exec(ctx, "KILL QUERY "+strconv.FormatUint(s.conn.id, 10))
		}
		_ = killer.Close()
		if sameServer {
			return err == nil
		}
	}
	return false
}
