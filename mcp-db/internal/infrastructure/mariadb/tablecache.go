package mariadb

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcp-servers/mcp-db/internal/domain"
)

const (
	// maxCachedTables bounds the cache, which is emptied when full.
	maxCachedTables = 500
	// descriptionLife is how long a description is given out without asking the server. It spares a run of reads
	// a second round trip for each. Whoever takes one must be able to tell that the table has changed.
	descriptionLife = time.Second
)

// tableCache keeps the latest description of each table and view.
type tableCache struct {
	// generation counts the times that a known name turned out to be a new view. A session may have run that view's
	// code unawares, so connections of an earlier generation are closed.
	generation atomic.Int64

	mu     sync.Mutex
	tables map[domain.Name]cachedTable
	// changedAt is when a schema was last known to change.
	changedAt time.Time
}

type cachedTable struct {
	domain.Description
	readAt time.Time
}

// defines reports whether a definition is that of a description. The server prints that of a view with the name of
// its database or without, by the session's current one.
func defines(definition string, d domain.Description) bool {
	qualifier := domain.QuoteName(d.Table.Database) + "."
	return strings.ReplaceAll(definition, qualifier, "") == strings.ReplaceAll(d.Definition, qualifier, "")
}

// get returns a description, which is empty if there is none, and whether it is within its life.
func (c *tableCache) get(name domain.Name) (d domain.Description, recent bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.tables[name]
	return cached.Description, cached.readAt.After(c.changedAt) && time.Since(cached.readAt) < descriptionLife
}

func (c *tableCache) put(name domain.Name, d domain.Description, readAt time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, known := c.tables[name]; known && d.Table.View && !defines(d.Definition, old.Description) {
		c.generation.Add(1)
	}
	if c.tables == nil || len(c.tables) >= maxCachedTables {
		c.tables = map[domain.Name]cachedTable{}
	}
	c.tables[name] = cachedTable{d, readAt}
}

// distrust ends the life of every description.
func (c *tableCache) distrust() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changedAt = time.Now()
}
