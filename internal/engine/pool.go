package engine

import (
	"context"
	"database/sql"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/semaphore"
)

// pool lends connections. That of database/sql would forget a connection's prepared statements between
// loans, and parsing is half the time of a lookup.
type pool struct {
	db *sql.DB
	// loans is nil if there is no limit, and then no connection is used twice.
	loans *semaphore.Weighted

	// mu guards idle.
	mu   sync.Mutex
	idle []*connection
}

func newPool(db *sql.DB, size int) *pool {
	db.SetMaxIdleConns(0)
	if size == 0 {
		return &pool{db: db}
	}
	return &pool{db: db, loans: semaphore.NewWeighted(int64(size))}
}

// borrow returns a connection, and waits if all are lent.
func (p *pool) borrow(ctx context.Context) (*connection, error) {
	if p.loans == nil {
		return connect(ctx, p.db)
	}
	if err := p.loans.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}

	if c := p.popIdle(); c != nil {
		return c, nil
	}
	c, err := connect(ctx, p.db)
	if err != nil {
		p.loans.Release(1)
		return nil, err
	}
	return c, nil
}

// popIdle returns the connection that was used last, or nil.
func (p *pool) popIdle() *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}

	last := len(p.idle) - 1
	c := p.idle[last]
	p.idle = p.idle[:last]
	return c
}

func (p *pool) giveBack(c *connection) {
	if p.loans == nil {
		c.close()
		return
	}

	p.mu.Lock()
	p.idle = append(p.idle, c)
	p.mu.Unlock()
	p.loans.Release(1)
}

// close needs every connection to have been given back.
func (p *pool) close() {
	for _, c := range p.idle {
		c.close()
	}
	p.db.Close()
}

// preparedStatements is how many a connection keeps.
const preparedStatements = 32

type connection struct {
	*sql.Conn
	prepared *simplelru.LRU[string, *sql.Stmt]
}

func connect(ctx context.Context, db *sql.DB) (*connection, error) {
	prepared, err := simplelru.NewLRU(preparedStatements, func(_ string, evicted *sql.Stmt) { evicted.Close() })
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &connection{Conn: conn, prepared: prepared}, nil
}

func (c *connection) close() {
	c.prepared.Purge()
	c.Close()
}

// query runs a statement. One with arguments is likely to come again, and stays prepared unless it fails.
func (c *connection) query(ctx context.Context, text string, args []any) (*sql.Rows, error) {
	if len(args) == 0 {
		return c.QueryContext(ctx, text)
	}

	statement, err := c.prepare(ctx, text)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		c.prepared.Remove(text)
		return nil, err
	}
	return rows, nil
}

func (c *connection) prepare(ctx context.Context, text string) (*sql.Stmt, error) {
	if statement, ok := c.prepared.Get(text); ok {
		return statement, nil
	}

	statement, err := c.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	c.prepared.Add(text, statement)
	return statement, nil
}
