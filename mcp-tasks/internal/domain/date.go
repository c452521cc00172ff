package domain

import (
	"regexp"
	"strings"
	"time"

	"mcp-servers/shared/contracts"
)

// Date is a time as a person typed it. Without a zone it is a reading of the
// clock, held as if in UTC, which only the store can place.
type Date struct {
	Time  time.Time
	Zoned bool
	// WholeDay is set for a bare date; Time is then the start of that day.
	WholeDay bool
}

// EndOfDay moves a bare date to the last second of its day.
func (d Date) EndOfDay() Date {
	if d.WholeDay {
		d.Time, d.WholeDay = d.Time.Add(24*time.Hour-time.Second), false
	}
	return d
}

// In gives the moment, taking a date without a zone to be in the given one.
func (d Date) In(zone *time.Location) time.Time {
	if d.Zoned {
		return d.Time.In(zone)
	}
	t := d.Time
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}

// ParseDate reads ISO 8601 with T or a space, with or without a zone, and
// day.month.year. The field's name is for the error.
func ParseDate(field, text string) (Date, error) {
	normal := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	if date, ok := parseDate(normal); ok {
		// The margin keeps the time inside DATETIME's range in every zone.
		if year := date.Time.Year(); year < 1001 || year > 9998 {
			return Date{}, contracts.Errorf(contracts.Invalid,
				"%s %.60q is outside the years 1001 to 9998", field, text)
		}
		return date, nil
	}
	if ambiguousDate.MatchString(normal) {
		return Date{}, contracts.Errorf(contracts.Invalid,
			"%s %.60q is ambiguous: day and month could be either way round. Write it as YYYY-MM-DD",
			field, contracts.Private(text))
	}
	return Date{}, contracts.Errorf(contracts.Invalid,
		"%s %.60q is not a valid date. Write it as 2027-12-31, 2027-12-31 14:30, 2027-12-31T14:30:00+01:00 or "+
			"31.12.2027", field, contracts.Private(text))
}

var ambiguousDate = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d\d`)

// dayLayouts gives the order of a date's parts by the mark between them.
var dayLayouts = map[byte]string{'-': "2006-1-2", '.': "2.1.2006", '/': "2006/1/2"}

func parseDate(text string) (Date, bool) {
	mark := strings.IndexAny(text, "-./")
	if mark < 0 {
		return Date{}, false
	}
	day := dayLayouts[text[mark]]
	if parsed, err := time.Parse(day, text); err == nil {
		return Date{Time: parsed, WholeDay: true}, true
	}
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
		for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
			if parsed, err := time.Parse(day+clock+zone, text); err == nil {
				return Date{Time: parsed, Zoned: zone != ""}, true
			}
		}
	}
	return Date{}, false
}
