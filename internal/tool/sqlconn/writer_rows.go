package sqlconn

import (
	"slices"
	"strings"
)

// valuesPerInsert is about how many values one statement inserts. SQLite allows 32,766.
const valuesPerInsert = 1000

// An Inserter adds rows to one table, many to a statement. Within a statement SQLite keeps its
// place in the table and in each index, so a row that sorts last needs no search.
type Inserter struct {
	conn      *handle
	one, many string // the statements for one row, and for a full batch
	batchSize int
	batch     Page
}

// Inserter returns an inserter of rows with this many values. Into is a table, and perhaps a list of its columns.
func (w *Writer) Inserter(into string, width int) *Inserter {
	batchSize := max(valuesPerInsert/width, 1)
	row := "(?" + strings.Repeat(",?", width-1) + ")"
	one := "INSERT INTO " + into + " VALUES " + row
	return &Inserter{
		conn:      w.conn,
		one:       one,
		many:      one + strings.Repeat(","+row, batchSize-1),
		batchSize: batchSize,
		batch:     Page{width: width},
	}
}

// Add keeps none of the row's memory. The row may not be in the table until Flush.
func (i *Inserter) Add(row ...Value) error {
	for _, v := range row {
		if v.Class == Text || v.Class == Blob {
			i.batch.addBytes(v.Class, v.Bytes)
		} else {
			i.batch.values = append(i.batch.values, v)
		}
	}
	if i.batch.Len() < i.batchSize && len(i.batch.arena) < pageBytes {
		return nil
	}
	return i.Flush()
}

// Flush inserts the rows that are waiting.
func (i *Inserter) Flush() error {
	defer i.batch.reset(i.batch.width)
	if i.batch.Len() == i.batchSize {
		return i.conn.run(i.many, i.batch.values, nil)
	}
	for row := range slices.Chunk(i.batch.values, i.batch.width) {
		if err := i.conn.run(i.one, row, nil); err != nil {
			return err
		}
	}
	return nil
}
