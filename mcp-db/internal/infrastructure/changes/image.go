package changes

import (
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Image is the values of some Fields in one row: their lengths, with commas between, then a semicolon, then their
// bytes. NULL has the length -1. A star before a length marks the summary of a large value. No image is empty.
type Image string

// ImagesOf takes an image, such as the key, from each item.
func ImagesOf[Item any](items []Item, of func(Item) Image) []Image {
	images := make([]Image, len(items))
	for i, item := range items {
		images[i] = of(item)
	}
	return images
}

// Pack makes an image of what Select gave. It returns an Obstacle for a value that the server could not send.
func (fields Fields) Pack(row []sql.RawBytes) (Image, error) {
	var room [128]byte
	image := room[:0]
	for i, f := range fields {
		length := len(row[i])
		switch {
		case row[i] == nil:
			length = -1
		case f.Long && row[i][0] == markUnreadable:
			return "", Obstaclef("a value of column %q is larger than the server's max_allowed_packet", f.Name)
		case f.Long:
			if length--; row[i][0] == markLarge {
				image = append(image, '*')
			}
		}
		image = append(strconv.AppendInt(image, int64(length), 10), ',')
	}
	image = append(image[:max(len(image)-1, 0)], ';')
	for i, f := range fields {
		if f.Long && row[i] != nil {
			image = append(image, row[i][1:]...)
		} else {
			image = append(image, row[i]...)
		}
	}
	return Image(image), nil
}

// PackKey is Pack for fields that are read whole, which cannot fail.
func (fields Fields) PackKey(row []sql.RawBytes) Image {
	image, _ := fields.Pack(row)
	return image
}

// Digest is a field that holds the SHA-256, in hexadecimal, of a row's image with every value whole.
func (fields Fields) Digest() Field {
	contents := BatchOf(fields, Field.bytes)
	lengths := BatchOf(contents, func(content string) string { return "IFNULL(LENGTH(" + content + "),-1)" })
	image := "CONCAT_WS('',CAST(CONCAT_WS(','," + strings.Join(lengths, ",") + ") AS BINARY),';'," +
		strings.Join(contents, ",") + ")"
	return Field{Form: formPrinted, expression: "SHA2(" + image + ",256)"}
}

// WithChecksum returns the fields, followed by one that sums up the others if there are any.
func (fields Fields) WithChecksum(others Fields) Fields {
	if len(others) == 0 {
		return fields
	}
	sums := BatchOf(others, func(f Field) string {
		value := f.Quoted() // as Content would double the time
		if f.Form == formInstant || f.Form == formFloat {
			value = f.Content()
		}
		return "IFNULL(CRC32(" + value + "),-1)"
	})
	checksum := "CRC32(CONCAT_WS(','," + strings.Join(sums, ",") + "))"
	return append(slices.Clip(fields), Field{Form: formNumber, expression: checksum})
}

// withoutLast cuts off the last of several values, which is not NULL.
func (image Image) withoutLast() Image {
	head, body, _ := strings.Cut(string(image), ";")
	at := strings.LastIndexByte(head, ',')
	length, _ := strconv.Atoi(head[at+1:])
	return Image(head[:at] + ";" + body[:len(body)-length])
}

// Cell is one value of an image.
type Cell struct {
	Null   bool
	Bytes  string // only the start of a large value, or of one in an image that was cut short
	Digest string // of a large value
	Length int
	Offset int // in the image
	// Stored is SQL for all the bytes of a value that only the server has. The journal sets it.
	Stored string
}

// Whole reports whether Bytes is all of the value.
func (c Cell) Whole() bool { return len(c.Bytes) == c.Length }

// Same reports whether two cells hold the same bytes.
func (c Cell) Same(other Cell) bool {
	return c.Null == other.Null && c.Bytes == other.Bytes && c.Digest == other.Digest
}

// ErrDamaged means that what the journal holds is not what was written.
var ErrDamaged = errors.New("a row image in the undo journal is damaged")

// Cells unpacks an image of these fields. The image may be cut short after its lengths.
func (fields Fields) Cells(image Image) ([]Cell, error) {
	head, _, _ := strings.Cut(string(image), ";")
	cells := make([]Cell, 0, len(fields))
	offset := len(head) + 1
	for text := range strings.SplitSeq(head, ",") {
		text, large := strings.CutPrefix(text, "*")
		length, err := strconv.Atoi(text)
		cell := Cell{Null: length < 0, Offset: offset, Length: max(length, 0)}
		if offset += cell.Length; err != nil || offset < cell.Offset {
			return nil, ErrDamaged
		}
		cell.Bytes = string(image[min(cell.Offset, len(image)):min(offset, len(image))])
		if large && !cell.readSummary() {
			return nil, ErrDamaged
		}
		cells = append(cells, cell)
	}
	if len(cells) != len(fields) {
		return nil, ErrDamaged
	}
	return cells, nil
}

func (c *Cell) readSummary() bool {
	const start = lengthDigits + digestDigits
	if len(c.Bytes) < start {
		return false
	}
	length, err := strconv.Atoi(c.Bytes[:lengthDigits])
	c.Length, c.Digest, c.Bytes = length, c.Bytes[lengthDigits:start], c.Bytes[start:]
	return err == nil
}

// HasLarge reports whether any value of the image is only summed up.
func (image Image) HasLarge() bool {
	head, _, _ := strings.Cut(string(image), ";")
	return strings.Contains(head, "*")
}
