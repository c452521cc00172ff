package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcp-servers/shared/dev/testkit"
)

// step is one timed call. In args and want, <n> is the turn's number from 1, <key> is a number that roams over
// the data (<0key> pads it for a UUID), and <label:path> is a value from the latest reply to the step with that label.
type step struct {
	label, tool, args string
	want              string // what the reply must hold, so that a quick failure is never timed
}

// contender is one server under measurement.
type contender struct {
	name    string
	binary  string
	options testkit.Options
	steps   []step
	// <key> takes this many values, after keyBase.
	keys, keyBase int

	wire    *testkit.Wire
	turn    int
	replies map[string]testkit.Reply
	times   map[string]timings
	memory  int64
}

const startLabel = "Start, to the reply to tools/list"

// start replaces the contender's process, and times the new one up to its list of tools.
func (c *contender) start() error {
	c.stop()
	begin := time.Now()
	process, err := testkit.Spawn(c.binary, c.options)
	if err != nil {
		return err
	}
	c.wire = &testkit.Wire{Process: process}
	if err = c.wire.Initialize(); err == nil {
		_, err = c.wire.Request("tools/list", "{}")
	}
	c.record(startLabel, c.wire.Arrived.Sub(begin))
	return err
}

func (c *contender) stop() {
	if c.wire != nil {
		c.wire.Kill()
		c.wire.Close()
		c.wire = nil
	}
}

func (c *contender) record(label string, took time.Duration) {
	if c.times == nil {
		c.times, c.replies = map[string]timings{}, map[string]testkit.Reply{}
	}
	c.times[label] = append(c.times[label], took)
}

// play takes turns, in each of which it makes each of the calls once.
func (c *contender) play(steps []step, turns int, timed bool) (err error) {
	for ; err == nil && turns > 0; turns-- {
		err = c.takeTurn(steps, timed)
	}
	return err
}

func (c *contender) takeTurn(steps []step, timed bool) error {
	c.turn++
	for _, s := range steps {
		args, want := c.fill(s.args), c.fill(s.want)
		begin := time.Now()
		reply, err := c.wire.Call(s.tool, args)
		if err == nil && (reply.IsError || !strings.Contains(reply.Text, want)) {
			err = fmt.Errorf("want %q, got %.600s", want, reply.Text)
		}
		if err != nil {
			return fmt.Errorf("%s: %s %s: %w", c.name, s.tool, args, err)
		}
		c.replies[s.label] = reply
		if timed {
			c.record(s.label, c.wire.Arrived.Sub(begin))
		}
	}
	return nil
}

var placeholder = regexp.MustCompile(`<(n|0?key|[^<>":]+:[\w.]+)>`)

func (c *contender) key() int {
	const stride = 7919 // a prime, so that keys do not repeat
	return c.keyBase + c.turn*stride%c.keys + 1
}

func (c *contender) fill(template string) string {
	return placeholder.ReplaceAllStringFunc(template, func(match string) string {
		switch label, path, _ := strings.Cut(match[1:len(match)-1], ":"); label {
		case "n":
			return strconv.Itoa(c.turn)
		case "key":
			return strconv.Itoa(c.key())
		case "0key":
			return fmt.Sprintf("%012d", c.key())
		default:
			return c.replies[label].Raw(path)
		}
	})
}

// schedule is how much a race measures.
type schedule struct {
	starts, rounds, turns int
	// apart repeats each call by itself, for contenders that do not all have the same calls to mix.
	apart bool
}

// race starts the contenders in turn, warms each up with one round, then gives each its turns, round after round.
func race(plan schedule, contenders ...*contender) error {
	for _, c := range contenders {
		defer c.stop()
	}
	for range plan.starts {
		for _, c := range contenders {
			if err := c.start(); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	for round := range plan.rounds + 1 {
		for _, c := range contenders {
			mixed := len(c.steps)
			if plan.apart {
				mixed = 1
			}
			for steps := range slices.Chunk(c.steps, mixed) {
				if err := c.play(steps, plan.turns, round > 0); err != nil {
					return err
				}
			}
		}
	}
	for _, c := range contenders {
		var err error
		if c.memory, err = c.wire.PeakMemory(); err != nil {
			return err
		}
	}
	return nil
}

type timings []time.Duration

// percentile returns milliseconds.
func (t timings) percentile(p int) float64 {
	return slices.Sorted(slices.Values(t))[(len(t)-1)*p/100].Seconds() * 1000
}

func (t timings) median() float64 { return t.percentile(50) }
