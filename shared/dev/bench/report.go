package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

func printHeader(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	printRow(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// figure shows three significant digits, and whole numbers from 100.
func figure(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }

// printTimes prints a row for each of the first contender's labels, with medians and optionally the 99th percentile.
func printTimes(title string, withTail bool, labels []string, contenders ...*contender) {
	row := func(label string, cell func(*contender) string) []string {
		cells := []string{label}
		for _, c := range contenders {
			cells = append(cells, cell(c))
		}
		return cells
	}
	printHeader(title, row("", func(c *contender) string { return c.name })...)
	for _, label := range labels {
		printRow(row(label, func(c *contender) string {
			switch times := c.times[label]; {
			case len(times) == 0:
				return ""
			case withTail && len(times) >= 100:
				return figure(times.median()) + " (" + figure(times.percentile(99)) + ")"
			default:
				return figure(times.median())
			}
		})...)
	}
	printRow(row("Peak memory, MB", func(c *contender) string { return figure(megabytes(c.memory)) })...)
}

func (c *contender) labels() []string {
	labels := []string{startLabel}
	for _, s := range c.steps {
		if !slices.Contains(labels, s.label) {
			labels = append(labels, s.label)
		}
	}
	return labels
}

// target is how many times as fast as the fastest of some peers one of our servers should be.
type target struct {
	label string
	ours  *contender
	ratio float64
	peers []*contender
}

func printTargets(targets []target, memoryMB float64, ours ...*contender) {
	verdict := map[bool]string{true: "met", false: "**missed**"}
	printHeader("Targets", "Call", "Server", "Against", "Target", "Measured", "")
	for _, t := range targets {
		best, against := math.Inf(1), ""
		for _, peer := range t.peers {
			if median := peer.times[t.label].median(); median < best {
				best, against = median, peer.name
			}
		}
		ratio := best / t.ours.times[t.label].median()
		printRow(t.label, t.ours.name, against, figure(t.ratio)+"x", figure(ratio)+"x", verdict[ratio >= t.ratio])
	}
	for _, c := range ours {
		printRow("Peak memory", c.name, "", figure(memoryMB)+" MB", figure(megabytes(c.memory))+" MB",
			verdict[megabytes(c.memory) <= memoryMB])
	}
}
