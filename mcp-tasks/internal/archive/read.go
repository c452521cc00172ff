package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"

	"mcp-servers/shared/contracts"
)

// sectionReader reads the value of one key of the file.
type sectionReader func(*decoder) error

// decoder reads a file, and knows the key that it is at.
type decoder struct {
	*json.Decoder
	source *failureNoter
	key    string
	// list stands in for the rest, if the rows are in memory.
	list any
}

// failureNoter tells a source that could not be read from a file that is damaged.
type failureNoter struct {
	io.Reader
	failure error
}

func (r *failureNoter) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	if !errors.Is(err, io.EOF) {
		r.failure = err
	}
	return n, err
}

// damaged explains an error of the JSON decoder.
func (d *decoder) damaged(where string, err error) error {
	switch failure := d.source.failure; {
	case err == nil:
		return nil
	case errors.Is(failure, encoding.ErrInvalidUTF8):
		return invalid("it is not UTF-8 text; save the file as UTF-8")
	case failure != nil:
		return failure
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return invalid("the file ends in %s; it was cut short, so copy it again", where)
	}
	return invalid("the file is damaged in %s: %w", where, err)
}

// expect reads a bracket or a brace.
func (d *decoder) expect(delimiter json.Delim) error {
	token, err := d.Token()
	if err == nil && token != delimiter {
		err = fmt.Errorf("%.40q stands where %q should", fmt.Sprint(token), delimiter)
	}
	return d.damaged(fmt.Sprintf("%.40q", d.key), err)
}

// errEnough ends a scan before the end of the file.
var errEnough = errors.New("the rest is not needed")

// scan reads the file once. It gives each key's value to the reader that choose names, and skips it if that is nil.
func (f *File) scan(choose func(key string) sectionReader) error {
	if f.lists != nil {
		return f.scanLists(choose)
	}
	source, err := f.rewind()
	if err != nil {
		return err
	}
	d := &decoder{source: &failureNoter{Reader: source}}
	d.Decoder = json.NewDecoder(d.source)
	if err := d.expect('{'); err != nil {
		return err
	}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return d.damaged(fmt.Sprintf("the key after %.40q", d.key), err)
		}
		d.key, _ = token.(string)
		read := choose(d.key)
		if read == nil && slices.Contains(f.sections, d.key) {
			read = rows(func(*skipped) error { return nil })
		} else if read == nil {
			read = into(new(skipped))
		}
		if err := read(d); err != nil {
			return err
		}
	}
	if err := d.expect('}'); err != nil {
		return err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return contracts.Errorf(contracts.Invalid, "more text follows the export; import each from a file of its own")
	}
	return nil
}

func (f *File) scanLists(choose func(key string) sectionReader) (err error) {
	for _, key := range []string{tasksSection, dependenciesSection, assignmentsSection, resultsSection} {
		if read := choose(key); read != nil && err == nil {
			err = read(&decoder{list: f.lists[key]})
		}
	}
	return err
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// into reads a whole value.
func into(target any) sectionReader {
	return func(d *decoder) error { return d.damaged(fmt.Sprintf("%.40q", d.key), d.Decode(target)) }
}

// rows reads a list a row at a time.
func rows[Row any](use func(*Row) error) sectionReader { return rowsLike(*new(Row), use) }

// rowsLike is rows with defaults for the fields that a row lacks.
func rowsLike[Row any](defaults Row, use func(*Row) error) sectionReader {
	return func(d *decoder) (err error) {
		if list, inMemory := d.list.([]Row); inMemory {
			for i := 0; i < len(list) && err == nil; i++ {
				err = use(new(list[i])) // It gets a copy, which it may change.
			}
			return err
		}
		if token, err := d.Token(); err != nil || token == nil {
			return d.damaged(fmt.Sprintf("%q", d.key), err)
		} else if token != json.Delim('[') {
			return invalid("the file is damaged: %q is not a list", d.key)
		}
		for number := 1; d.More(); number++ {
			row := defaults
			if err := d.Decode(&row); err != nil {
				return d.damaged(fmt.Sprintf("row %d of %q", number, d.key), err)
			}
			if err := use(&row); err != nil {
				return err
			}
		}
		return d.expect(']')
	}
}

// step reads one section.
type step struct {
	section string
	read    sectionReader
}

// readInOrder runs the steps whose sections the file has. That takes one scan, unless a program has reordered them.
func (f *File) readInOrder(steps ...step) error {
	steps = slices.DeleteFunc(steps, func(s step) bool { return !slices.Contains(f.sections, s.section) })
	for len(steps) > 0 {
		left := len(steps)
		err := f.scan(func(key string) sectionReader {
			if len(steps) == 0 {
				return func(*decoder) error { return errEnough }
			} else if key != steps[0].section {
				return nil
			}
			next := steps[0]
			steps = steps[1:]
			return next.read
		})
		if err != nil && !errors.Is(err, errEnough) {
			return err
		}
		if len(steps) == left {
			return errChanged
		}
	}
	return nil
}

var errChanged = invalid("the file changed while it was read; try again")
