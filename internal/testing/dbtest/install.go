package dbtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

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
