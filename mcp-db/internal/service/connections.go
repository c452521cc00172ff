package service

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/shared/contracts"
)

// Connections holds a Service for each connection: the default one, and those that the policy file names.
type Connections struct {
	Default *Service

	mu sync.Mutex
	// opened keeps the service of an entry that has since been edited, since a call may still be using it.
	opened map[config.Connection]*Service
}

// Open wires the default connection's service without connecting. The others are wired at their first use.
func Open(settings config.Settings) (*Connections, error) {
	s, err := New(settings)
	return &Connections{Default: s, opened: map[config.Connection]*Service{}}, err
}

// Names lists the named connections. While the policy file is broken there are none.
func (c *Connections) Names() []string {
	entries, _ := c.Default.policies.Connections()
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return names
}

// Service returns the service of a connection as the policy file has it now. An empty name means the default one.
func (c *Connections) Service(name string) (*Service, error) {
	c.retireTunnels()
	if name == "" || strings.EqualFold(name, config.DefaultConnection) {
		return c.Default, nil
	}
	entries, err := c.Default.policies.Connections()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(entries, func(entry config.Connection) bool { return strings.EqualFold(entry.Name, name) })
	if i < 0 {
		return nil, contracts.Errorf(contracts.Invalid, "there is no connection %.70q; the connections are %s",
			contracts.Private(name), strings.Join(append([]string{config.DefaultConnection}, c.Names()...), ", "))
	}
	s, err := c.open(c.Default.policies.Locate(entries[i]))
	if err != nil {
		return nil, contracts.Errorf(contracts.Unavailable, "connection %q in %s cannot be used: %w",
			entries[i].Name, c.Default.policies.Path(), err)
	}
	return s, nil
}

// retireTunnels lets go of the SSH hosts of entries that have been edited or removed.
func (c *Connections) retireTunnels() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for opened, s := range c.opened {
		if s.ssh != nil {
			entries, _ := c.Default.policies.Connections()
			s.ssh.SetRetired(!slices.ContainsFunc(entries, func(entry config.Connection) bool {
				return entry.Name == opened.Name && c.Default.policies.Locate(entry) == opened
			}))
		}
	}
}

func (c *Connections) open(entry config.Connection) (*Service, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.opened[entry]; s != nil {
		return s, nil
	}
	settings, err := c.Default.settings.For(entry)
	if err != nil {
		return nil, err
	}
	s, err := New(settings)
	if err == nil {
		c.opened[entry] = s
	}
	return s, err
}

// Close closes every service at once, so that one whose server is down delays no other's log.
func (c *Connections) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	services := append(slices.Collect(maps.Values(c.opened)), c.Default)
	failures := make([]error, len(services))
	var closing sync.WaitGroup
	for i, s := range services {
		closing.Go(func() { failures[i] = s.Close() })
	}
	closing.Wait()
	return errors.Join(failures...)
}

// Connection is the name of the service's connection.
func (s *Service) Connection() string { return cmp.Or(s.settings.Connection, config.DefaultConnection) }

// CheckWritable refuses a connection that is read-only.
func (s *Service) CheckWritable() error {
	if !s.settings.ReadOnly {
		return nil
	}
	return contracts.Errorf(contracts.Denied, "connection %q is read-only; ask the policy's owner if it must change",
		s.Connection())
}
