package contract

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"unicode"
)

// baseline holds the findings that one rule had in the earlier version of one file: for each subject,
// how often each line of code occurred.
type baseline map[string]map[string]int

type baselineKey struct {
	rule *Rule
	path string
}

// Earlier gives the validation the earlier version of a file, which was then at oldPath. Its violations will not
// count. Call it before File, and not concurrently.
func (v *Validation) Earlier(ctx context.Context, path, oldPath string, content []byte) {
	s := newSource(oldPath, content, v.Aliases)
	for _, t := range v.covering(oldPath) {
		for i := range t.Rules {
			rule, known := &t.Rules[i], baseline{}
			if !rule.appliesTo(oldPath) {
				continue
			}
			_ = rule.judge(ctx, s, known.add) // What can't be judged excuses nothing.
			if len(known) > 0 {
				v.baselines[baselineKey{rule, path}] = known
			}
		}
	}
}

func (b baseline) add(f finding) {
	if b[f.subject] == nil {
		b[f.subject] = map[string]int{}
	}
	b[f.subject][withoutSpace(f.code)]++
}

func withoutSpace(code []byte) string {
	return string(bytes.Join(bytes.FieldsFunc(code, unicode.IsSpace), nil))
}

// subtract gives the findings that are new. Each old one excuses one finding with the same subject on the same code,
// wherever that line is now and however it is spaced, or else on a line that was only lengthened or shortened,
// as by a comment at its end.
func (b baseline) subtract(findings []finding) []finding {
	excuse := func(f finding, code string) bool {
		if b[f.subject][code] == 0 {
			return false
		}
		if b[f.subject][code]--; b[f.subject][code] == 0 {
			delete(b[f.subject], code)
		}
		return true
	}
	findings = slices.DeleteFunc(findings, func(f finding) bool { return excuse(f, withoutSpace(f.code)) })
	comparisons := 1_000_000 // Past these, an edited line counts as new.
	return slices.DeleteFunc(findings, func(f finding) bool {
		code := withoutSpace(f.code)
		for old := range b[f.subject] {
			if comparisons--; comparisons < 0 {
				break
			}
			if strings.HasPrefix(code, old) || strings.HasPrefix(old, code) {
				return excuse(f, old)
			}
		}
		return false
	})
}
