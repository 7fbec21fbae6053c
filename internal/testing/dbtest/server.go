// Package dbtest starts PostgreSQL, MariaDB and MySQL servers for tests and benchmarks, on loopback and in a
// temporary folder.
package dbtest

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers pgx with database/sql
)

// The account of every server. The password has all the characters that URLs and YAML give a meaning to.
const (
	User     = "sluice"
	Password = `>a"b: #c@/`
)

// ErrNotInstalled says that a server's programs cannot be found.
var ErrNotInstalled = errors.New("not installed")

var errShort = errors.New("-short starts no database server")

// Server is a running server.
type Server struct {
	// Kind is postgres, mariadb or mysql.
	Kind string
	Port int

	dir     string
	command []string
	process *exec.Cmd
	exited  chan struct{}
}

// Start makes a new server, with further options for its command line.
func Start(kind string, options ...string) (_ *Server, err error) {
	if testing.Testing() && testing.Short() {
		return nil, errShort
	}
	s := &Server{Kind: kind}
	if s.Port, err = FreePort(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "sluice-"+kind+"-"); err != nil {
		return nil, err
	}
	install := map[string]func() error{
		"postgres": s.installPostgres, "mariadb": s.installMariaDB, "mysql": s.installMySQL,
	}
	if err = giveAway(s.dir); err == nil {
		err = install[kind]()
	}
	if err == nil {
		err = s.Restart(options...)
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("%s: %w", kind, err)
	}
	return s, nil
}

// Driver returns the name of the driver that serves a kind of database.
func Driver(kind string) string {
	if kind == "mariadb" {
		return "mysql"
	}
	return kind
}

// FreePort returns a port of the loopback interface on which nothing listens.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// Restart starts a server that has been killed, with further options, and waits until it answers.
func (s *Server) Restart(options ...string) error {
	s.command = append(s.command, options...)
	cmd, err := s.prepare(s.command[0], s.command[1:]...)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // it ends by being killed
	}()
	return s.await(log.Name())
}

func (s *Server) await(logPath string) error {
	db, err := s.open("")
	if err != nil {
		return err
	}
	defer db.Close()
	for deadline := time.After(2 * time.Minute); ; {
		if err = db.Ping(); err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-s.exited:
		case <-deadline:
		}
		log, _ := os.ReadFile(logPath) // it only adds to the error
		return fmt.Errorf("the server does not answer: %w\n%s", err, log)
	}
}

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	if s.process != nil {
		signal := syscall.SIGKILL
		if s.Kind == "postgres" {
			signal = syscall.SIGQUIT // it then kills the process of each session too
		}
		_ = s.process.Process.Signal(signal) // it may have ended already
		<-s.exited
		s.process = nil
	}
}

// Stop ends the server, and removes its data.
func (s *Server) Stop() {
	s.Kill()
	_ = os.RemoveAll(s.dir) // it is in the system's temporary folder
}

// URL returns the address of a database, without the password.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("%s://%s@127.0.0.1:%d/%s", Driver(s.Kind), User, s.Port, database)
}

// open gives a client that owes nothing to the code under test. Identifiers are in double quotes on every server.
func (s *Server) open(database string) (*sql.DB, error) {
	if s.Kind == "postgres" {
		return sql.Open("pgx", fmt.Sprintf("host=127.0.0.1 port=%d user=%s password='%s' dbname=%s timezone=UTC "+
			"sslmode=disable default_query_exec_mode=simple_protocol",
			s.Port, User, Password, cmp.Or(database, "postgres")))
	}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = User, Password, database
	config.Net, config.Addr = "tcp", fmt.Sprint("127.0.0.1:", s.Port)
	config.MultiStatements, config.Logger = true, &mysql.NopLogger{}
	config.Params = map[string]string{
		"sql_mode": "'ANSI_QUOTES,PIPES_AS_CONCAT,STRICT_ALL_TABLES'", "time_zone": "'+00:00'",
	}
	return sql.Open("mysql", config.FormatDSN())
}

// Program finds a program on the path, or where Debian puts those of servers.
func Program(name string) (string, error) {
	dirs, _ := filepath.Glob("/usr/lib/postgresql/*/bin") // the pattern is sound
	dirs = append(append(dirs, filepath.SplitList(os.Getenv("PATH"))...), "/usr/sbin")
	for _, dir := range dirs {
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		// MariaDB also goes by the name of MySQL's server.
		if target, _ := filepath.EvalSymlinks(path); name != "mysqld" || filepath.Base(target) != "mariadbd" {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w", name, ErrNotInstalled)
}

func (s *Server) installPostgres() error {
	data := filepath.Join(s.dir, "data")
	s.command = []string{"postgres", "-D", data, "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", ""}
	secret, err := s.WriteFile("password", []byte(Password))
	if err != nil {
		return err
	}
	return s.install("initdb", "-D", data, "-U", User, "--pwfile", secret, "-A", "scram-sha-256", "-E", "UTF8",
		"--no-locale", "--no-sync")
}

func (s *Server) installMariaDB() error {
	common, err := s.likeMySQL("mariadbd", "--innodb-log-file-size=16M")
	if err != nil {
		return err
	}
	return s.install("mariadb-install-db", append(common, "--skip-test-db")...)
}

func (s *Server) installMySQL() error {
	common, err := s.likeMySQL("mysqld", "--user=root", "--innodb-redo-log-capacity=16M", "--innodb-doublewrite=off",
		"--performance-schema=off", "--skip-log-bin", "--mysqlx=off", "--auto-generate-certs=off",
		"--innodb-log-writer-threads=off", "--innodb-spin-wait-delay=0") // those two would spin while they wait
	if err != nil {
		return err
	}
	return s.install("mysqld", append(common, "--initialize-insecure")...)
}

// likeMySQL sets the command of a MySQL or MariaDB server, and returns the options that its installer needs too.
func (s *Server) likeMySQL(program string, options ...string) ([]string, error) {
	account := User + "@'127.0.0.1'"
	setup, err := s.WriteFile("setup.sql", fmt.Appendf(nil,
		"CREATE USER IF NOT EXISTS %s IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;\n", account,
		Password))
	common := append([]string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir},
		options...)
	s.command = append(append([]string{program}, common...), "--bind-address=127.0.0.1", "--port="+strconv.Itoa(s.Port),
		"--socket="+filepath.Join(s.dir, "socket"), "--init-file="+setup, "--skip-name-resolve",
		"--character-set-server=utf8mb4")
	return common, err
}

// WriteFile makes a file that is the server's own, and returns its path.
func (s *Server) WriteFile(name string, content []byte) (string, error) {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return "", err
	}
	return path, giveAway(path)
}

// AddLocale compiles a locale such as de_DE for a PostgreSQL server, which then knows it as de_DE.UTF-8.
func (s *Server) AddLocale(name string) error {
	if _, err := os.Stat("/usr/share/i18n/locales/" + name); err != nil {
		return fmt.Errorf("the source of locale %s is %w", name, ErrNotInstalled)
	}
	return s.install("localedef", "-i", name, "-f", "UTF-8", filepath.Join(s.dir, name+".UTF-8"))
}

func (s *Server) prepare(name string, args ...string) (*exec.Cmd, error) {
	path, err := Program(name)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "LOCPATH="+s.dir)
	// MySQL may be installed in a folder that only this user can enter.
	confine(cmd, s.Kind != "mysql")
	return cmd, nil
}

func (s *Server) install(name string, args ...string) error {
	cmd, err := s.prepare(name, args...)
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	return nil
}
