package produce

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/efgit/efgit/format"
)

// Check refuses a file that is cut short or damaged as [InconsistentDatabase]. A server is not checked.
func (db *Database) Check(ctx context.Context) error {
	if db.at.Path == "" {
		return nil
	}
	if err := db.checkLength(ctx); err != nil {
		return err
	}
	rows, err := db.all(ctx, "PRAGMA quick_check(1)")
	if err != nil {
		return err
	}
	if verdict := string(rows[0][0].Bytes); verdict != "ok" {
		return db.damaged("%s", strings.Join(strings.Fields(verdict), " "))
	}
	return nil
}

// checkLength refuses a file that ends inside a page, the rest of which SQLite would read as zeros.
func (db *Database) checkLength(ctx context.Context) error {
	rows, err := db.all(ctx, "PRAGMA page_size")
	if err != nil {
		return err
	}
	info, err := os.Stat(db.at.Path)
	if err == nil && info.Size()%rows[0][0].Int != 0 {
		return db.damaged("it is cut short, at %d bytes", info.Size())
	}
	return nil
}

func (db *Database) damaged(problem string, args ...any) error {
	return format.Refuse(InconsistentDatabase, "the database %s is damaged: %s", db.at, fmt.Sprintf(problem, args...)).
		Suggest("If it is a copy of a live database, copy it again with `sqlite3 LIVE.db \".backup COPY.db\"`. " +
			"Otherwise restore it, or fold it again.")
}
