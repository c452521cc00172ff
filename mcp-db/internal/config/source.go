package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/textfile"
)

const (
	// DefaultPolicyFile applies, if it exists, when MCP_DB_CONFIG is not set.
	DefaultPolicyFile = "/etc/mcp-db/config.json"

	maxPolicyBytes = 1 << 20
	// settleTime exceeds the coarsest step of file times. A file younger than this could
	// be edited again without any change in what stat shows, so it is read at each call.
	settleTime = 2 * time.Second
)

// Source gives the policy in force. It is safe for concurrent use.
type Source struct {
	path        string
	connection  string // empty for the default one
	ownDatabase string
	fallback    *Policy // applies while there is no file
	// required is set once a file is named or seen: from then on its absence must not widen the policy.
	required atomic.Bool
	settled  atomic.Pointer[loadedPolicy]
	latest   atomic.Pointer[Policy] // nil while the file is broken
}

type loadedPolicy struct {
	file fs.FileInfo
	parsedFile
}

// NewSource reads nothing yet, so a broken file doesn't stop the server from starting.
func NewSource(s Settings) *Source {
	source := &Source{path: cmp.Or(s.PolicyFile, DefaultPolicyFile), connection: s.Connection}
	source.ownDatabase = dbpool.OwnDatabase(s.Name)
	source.fallback = source.closeOwnDatabase(NewPolicy(s.Databases...))
	source.required.Store(s.PolicyFile != "")
	return source
}

// Path is the policy file's path, whether or not it exists.
func (s *Source) Path() string { return s.path }

// Current returns the policy as the file has it now, at the cost of one stat while it is unchanged.
// While the file is broken or missing it returns a Denied error and no policy.
func (s *Source) Current() (*Policy, error) {
	policy, err := s.ownPolicy()
	s.latest.Store(policy)
	return policy, err
}

// Latest is what Current last returned, for the end of a call that has begun with that.
func (s *Source) Latest() (*Policy, error) {
	if policy := s.latest.Load(); policy != nil {
		return policy, nil
	}
	return s.Current()
}

func (s *Source) ownPolicy() (*Policy, error) {
	file, err := s.load()
	if err != nil || s.connection == "" {
		return file.policy, err
	}
	for _, named := range file.connections {
		if named.Name == s.connection {
			return named.policy, nil
		}
	}
	return nil, contracts.Errorf(contracts.Denied, "connection %q is no longer in the policy file %s",
		s.connection, s.path)
}

func (s *Source) load() (parsedFile, error) {
	if !s.required.Load() {
		// Not Stat: a link to a file that has gone is a broken policy, not an absent one.
		if _, err := os.Lstat(s.path); errors.Is(err, fs.ErrNotExist) {
			return parsedFile{policy: s.fallback}, nil
		}
		s.required.Store(true)
	}
	file, err := os.Stat(s.path)
	if err != nil {
		return parsedFile{}, s.unusable(err)
	}
	if last := s.settled.Load(); last != nil && unchanged(last.file, file) {
		return last.parsedFile, nil
	}
	settled := time.Since(file.ModTime()) > settleTime
	parsed, err := s.read(file)
	if err != nil {
		return parsedFile{}, s.unusable(err)
	}
	if settled {
		s.settled.Store(&loadedPolicy{file, parsed})
	}
	return parsed, nil
}

func (s *Source) read(file fs.FileInfo) (parsedFile, error) {
	if !file.Mode().IsRegular() {
		return parsedFile{}, errors.New("it is not a regular file")
	}
	text, err := textfile.Read(s.path, maxPolicyBytes)
	if err != nil {
		return parsedFile{}, err
	}
	parsed, err := parseFile(string(text), s.fallback.databases)
	if err != nil {
		return parsedFile{}, err
	}
	s.closeOwnDatabase(parsed.policy)
	for _, named := range parsed.connections {
		s.closeOwnDatabase(named.policy)
	}
	return parsed, nil
}

// closeOwnDatabase keeps the tools out of the database of the log and the journal, even where it is listed as allowed.
func (s *Source) closeOwnDatabase(policy *Policy) *Policy {
	policy.databases = slices.DeleteFunc(slices.Clone(policy.databases), func(name string) bool {
		return strings.EqualFold(name, s.ownDatabase)
	})
	return policy
}

func (s *Source) unusable(cause error) error {
	return contracts.Errorf(contracts.Denied,
		"every call is denied until the policy file %s (MCP_DB_CONFIG) is fixed: %w", s.path, cause)
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}
