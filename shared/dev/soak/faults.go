//go:build linux

package main

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"mcp-servers/shared/dev/testkit"
)

// fault breaks something, and returns when it is mended.
type fault struct {
	name   string
	share  int // of every hundred faults
	inject func(s *soak, random *rand.Rand) error
}

var faults = []fault{
	{"SIGKILL of a server", 30, killServer},
	{"MariaDB killed and restarted", 2, restartDatabase},
	{"every connection cut", 10, func(s *soak, _ *rand.Rand) error { s.proxy.Cut(); return nil }},
	{"connection cut before COMMIT", 10, onPacket("COMMIT", testkit.CutBefore)},
	{"connection cut between COMMIT and its reply", 20, onPacket("COMMIT", testkit.CutAfter)},
	{"connection stalled at COMMIT", 2, onPacket("COMMIT", testkit.Stall)},
	{"connection stalled", 3, onPacket("", testkit.Stall)},
	{"disk full under the embedded store and the backups", 12, fillDisk},
	{"SSH tunnel killed", 5, killTunnel},
	{"mcp_log unwritable", 6, breakLog},
}

// injectFaults deals faults from a shuffled deck, paced so that the calls and the faults run out together.
// The deck starts with one of each, so that a short run has them all.
func (s *soak) injectFaults() (map[string]int, error) {
	const longestRun = time.Hour
	random, injected := s.source(0), map[string]int{}
	deck := slices.Clone(faults)
	deadline := time.Now().Add(longestRun)
	for n := range s.faults {
		for s.made.Load()*int64(s.faults) < s.calls*int64(n+1) {
			if time.Now().After(deadline) {
				return nil, errors.New("the calls did not finish within an hour")
			}
			time.Sleep(time.Millisecond)
		}
		if len(deck) == 0 {
			for _, f := range faults {
				deck = append(deck, slices.Repeat([]fault{f}, f.share)...)
			}
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		if err := deck[0].inject(s, random); err != nil {
			return nil, err
		}
		injected[deck[0].name]++
		deck = deck[1:]
		s.early.Store(n >= s.faults/5)
		time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
	}
	s.proxy.Cut() // Releases the locks of connections that are still stalled.
	return injected, nil
}

func killServer(s *soak, random *rand.Rand) error {
	for {
		a := s.agents[random.IntN(len(s.agents))]
		if wire := a.wire.Load(); a.role == mortal && wire != nil && wire.Signal(os.Kill) == nil {
			return nil
		}
	}
}

func restartDatabase(s *soak, _ *rand.Rand) error {
	s.database.Server.Kill()
	return s.database.Server.Start()
}

// onPacket applies a fault to the next packet that holds text.
func onPacket(text string, verdict testkit.Fault) func(*soak, *rand.Rand) error {
	return func(s *soak, _ *rand.Rand) error {
		hit := make(chan struct{}, 1)
		armed := true
		s.proxy.SetRule(func(packet []byte) testkit.Fault {
			if !armed || !bytes.Contains(packet, []byte(text)) {
				return testkit.Pass
			}
			armed = false
			hit <- struct{}{}
			return verdict
		})
		select {
		case <-hit:
			return nil
		case <-time.After(time.Minute):
			return errors.New("no agent has reached a COMMIT for a minute")
		}
	}
}

// fillDisk makes every write of mcp-tasks past a file's first few bytes fail for a moment.
// A limit on file size does to the process what a full disk does, and needs no root.
func fillDisk(s *soak, random *rand.Rand) error {
	limit := func(size uint64) {
		for _, a := range s.agents {
			if wire := a.wire.Load(); wire != nil && strings.HasPrefix(a.name, "mcp-tasks") {
				fileSize := &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}
				_ = unix.Prlimit(wire.PID(), unix.RLIMIT_FSIZE, fileSize, nil) // It may just have ended.
			}
		}
	}
	limit(random.Uint64N(1 << random.IntN(22)))
	time.Sleep(100 * time.Millisecond)
	limit(unix.RLIM_INFINITY)
	return nil
}

func breakLog(s *soak, _ *rand.Rand) error {
	const trigger = "CREATE TRIGGER unwritable BEFORE INSERT ON mcp_log FOR EACH ROW SIGNAL SQLSTATE '45000'"
	if _, err := s.database.DB.Exec(trigger); err != nil {
		return err
	}
	time.Sleep(100 * time.Millisecond)
	_, err := s.database.DB.Exec("DROP TRIGGER unwritable")
	return err
}
