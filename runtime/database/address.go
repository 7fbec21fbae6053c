package database

import (
	"regexp"

	"github.com/sluice-etl/sluice/runtime/report"
)

var (
	postgresAddress = regexp.MustCompile(`^postgres(ql)?://|^(\w+\s*=.*\s)?(host|hostaddr|dbname|service|password)\s*=`)
	mysqlAddress    = regexp.MustCompile(`^(mysql|mariadb)://|(^|@)(tcp|unix)\(.*\)/`)
	otherAddress    = regexp.MustCompile(`^[\w+.:-]{2,}://|^(?i:jdbc|sqlite3?|file):`)
)

// DriverOf returns the name of the driver that a url is written for, or "" if there is none.
func DriverOf(url string) string {
	switch {
	case postgresAddress.MatchString(url):
		return "postgres"
	case mysqlAddress.MatchString(url):
		return "mysql"
	case otherAddress.MatchString(url):
		return ""
	}
	return "sqlite"
}

// checkPath keeps rows that are meant for a server from going to a new file that has its address for a name. The
// error does not quote the url, which may hold a password.
func checkPath(url string) error {
	switch name := DriverOf(url); name {
	case "sqlite":
		return nil
	case "":
		return report.Errorf("the driver is sqlite, whose url is the plain path of a file, with no scheme before it")
	default:
		return report.Errorf("the url is that of a server, but the driver is sqlite; give the connection driver: %s",
			report.Safe(name))
	}
}
