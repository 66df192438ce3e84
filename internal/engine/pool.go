package engine

import (
	"context"
	"database/sql"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// pool lends connections. That of database/sql would forget a connection's prepared statements between
// loans, and parsing is half the time of a lookup.
type pool struct {
	db *sql.DB
	// loans is nil if there is no limit, and then no connection is used twice.
	loans chan struct{}

	mu   sync.Mutex
	idle []*connection
}

type connection struct {
	*sql.Conn
	prepared *simplelru.LRU[string, *sql.Stmt]
}

const preparedStatements = 32

func newPool(db *sql.DB, size int) *pool {
	db.SetMaxIdleConns(0)
	if size == 0 {
		return &pool{db: db}
	}
	return &pool{db: db, loans: make(chan struct{}, size)}
}

func (p *pool) take(ctx context.Context) (c *connection, err error) {
	if p.loans != nil {
		select {
		case p.loans <- struct{}{}:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		c, p.idle = p.idle[last], p.idle[:last]
	}
	if p.mu.Unlock(); c != nil {
		return c, nil
	}
	c = &connection{}
	c.prepared, _ = simplelru.NewLRU(preparedStatements, func(_ string, statement *sql.Stmt) { statement.Close() }) // the size is positive
	if c.Conn, err = p.db.Conn(ctx); err != nil && p.loans != nil {
		<-p.loans
	}
	return c, err
}

func (p *pool) give(c *connection) {
	if p.loans == nil {
		c.close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
	<-p.loans
}

// close needs every connection to have been given back.
func (p *pool) close() {
	for _, c := range p.idle {
		c.close()
	}
	p.db.Close()
}

func (c *connection) close() {
	c.prepared.Purge()
	c.Close()
}

// query runs a statement. One with arguments is likely to come again, and stays prepared.
func (c *connection) query(ctx context.Context, text string, args []any) (_ *sql.Rows, err error) {
	if len(args) == 0 {
		return c.QueryContext(ctx, text)
	}
	statement, ok := c.prepared.Get(text)
	if !ok {
		if statement, err = c.PrepareContext(ctx, text); err != nil {
			return nil, err
		}
		c.prepared.Add(text, statement)
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		c.prepared.Remove(text)
	}
	return rows, err
}
