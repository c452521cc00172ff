package values

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcp-servers/mcp-db/internal/domain"
)

// The server takes almost any text for a date, and turns what it cannot read into the zero date,
// so only its own forms are let through.
var (
	dateForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)` +
			`(?:[ T]((?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.(\d+))?)?))?$`)
	})
	timeForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^-?(?:[0-7]?\d?\d|8[0-2]\d|83[0-8]):[0-5]\d(?::[0-5]\d(?:\.(\d+))?)?$`)
	})
)

// maxFraction is the most digits of a second that the server keeps.
const maxFraction = 6

func dateLiteral(t domain.Type, text string, use purpose) (Literal, error) {
	parts := dateForm().FindStringSubmatch(text)
	if parts == nil {
		return "",
			mismatch("write YYYY-MM-DD or YYYY-MM-DD HH:MM:SS, in the server's time zone and with no zone or Z added")
	}
	year, _ := strconv.Atoi(parts[1])
	month, _ := strconv.Atoi(parts[2])
	day, _ := strconv.Atoi(parts[3])
	// Day 0 of the next month is this month's last; a zero month gets December's 31.
	if month > 12 || day > time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day() {
		return "", mismatch("the calendar has no such day")
	}
	if use == storing && t.Kind == domain.Date && strings.Trim(parts[4], "0:.") != "" {
		return "", mismatch("the time of day would be lost; pass the date alone")
	}
	return Quote(strings.Replace(text, "T", " ", 1)), checkFraction(t, parts[5], use)
}

func timeLiteral(t domain.Type, text string, use purpose) (Literal, error) {
	parts := timeForm().FindStringSubmatch(text)
	if parts == nil {
		return "", mismatch("write HH:MM:SS, between -838:59:59 and 838:59:59")
	}
	return Quote(text), checkFraction(t, parts[1], use)
}

func checkFraction(t domain.Type, fraction string, use purpose) error {
	kept := maxFraction
	if use == storing {
		kept = t.Scale
	}
	if len(strings.TrimRight(fraction, "0")) > kept {
		return mismatch("only " + strconv.Itoa(kept) + " digits of a second are kept; round it first")
	}
	return nil
}
