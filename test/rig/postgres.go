package rig

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
)

// The two roles of a Postgres. The reader may read all tables and do nothing else.
const (
	postgresOwner    = "owner"
	postgresOwnerKey = "rig-owner-password"

	PostgresReader   = "reader"
	PostgresPassword = "rig-s3cret-password"
)

// Postgres is a PostgreSQL server on loopback that asks for passwords.
type Postgres struct {
	Host, Port string
	t          T
	admin      *sql.DB
	databases  atomic.Int64
}

// StartPostgres starts a new server. The program imports the driver pgx.
func StartPostgres(t T) *Postgres {
	t.Helper()
	dir := TempDir(t)
	data := filepath.Join(dir, "data")
	Check(t, os.WriteFile(filepath.Join(dir, "password"), []byte(postgresOwnerKey), 0o600))
	made := Start(t, postgresCommand(t, dir, "initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256",
		"--username="+postgresOwner, "--pwfile=password", data)).Wait()
	if made.Code != 0 {
		t.Fatalf("initdb failed: %s", made.Stderr)
	}

	host, port, err := net.SplitHostPort(FreeAddress(t))
	Check(t, err)
	server := Start(t, postgresCommand(t, dir, "postgres", "-D", data, "-h", host, "-p", port, "-F",
		"--unix_socket_directories=", "--shared_buffers=16MB", "--autovacuum=off", "--jit=off"))
	t.Cleanup(func() {
		server.Signal(syscall.SIGQUIT) // which waits for no client
		server.Wait()
	})

	p := &Postgres{Host: host, Port: port, t: t}
	p.admin = p.connect("postgres")
	server.Await("PostgreSQL answered", func() bool { return p.admin.Ping() == nil })
	Exec(t, p.admin, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD %s IN ROLE pg_read_all_data", PostgresReader, Quote(PostgresPassword)))
	return p
}

// postgresCommand prepares one of PostgreSQL's programs. They do not run as root, and no other user may be able to reach
// them, so root's tests give them a user namespace, in which they have another id.
func postgresCommand(t T, dir, program string, args ...string) *exec.Cmd {
	command := exec.Command(Tool(t, program), args...)
	command.Dir = dir
	command.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	if os.Geteuid() == 0 {
		const nobody = 65534
		command.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getegid(), Size: 1}},
		}
	}
	return command
}

func (p *Postgres) connect(database string) *sql.DB {
	db, err := sql.Open("pgx", fmt.Sprintf("host=%s port=%s dbname=%s user=%s password=%s sslmode=disable", p.Host, p.Port, database, postgresOwner, postgresOwnerKey))
	Check(p.t, err)
	p.t.Cleanup(func() { db.Close() })
	return db
}

// NewDatabase returns an empty database's name, and its owner's connection to it.
func (p *Postgres) NewDatabase() (string, *sql.DB) {
	p.t.Helper()
	name := fmt.Sprint("lake", p.databases.Add(1))
	Exec(p.t, p.admin, "CREATE DATABASE "+name+" STRATEGY file_copy")
	return name, p.connect(name)
}

// Address is that of the DuckLake in a database, for the reader, and lacks the password.
func (p *Postgres) Address(database string) string {
	return fmt.Sprintf("ducklake:postgres:host=%s port=%s dbname=%s user=%s", p.Host, p.Port, database, PostgresReader)
}

// Exec runs statements that must succeed.
func Exec(t T, db *sql.DB, statements string) {
	t.Helper()
	if _, err := db.Exec(statements); err != nil {
		t.Fatalf("%.1000s: %v", statements, err)
	}
}
