package snapshot

import "fmt"

// changes yields the rest of the current block, and stops early with r.err set.
func (r *Reader) changes(yield func(Change) bool) {
	for more := true; more && r.err == nil && !r.ended; {
		switch kind := r.kind(); kind {
		case "block":
			return
		case "entity":
			name := r.object.Text("entity")
			r.section = r.declared[name]
			if r.section == nil {
				r.err = r.invalid("entity %.80q is not declared", name)
			}
		case "row", "delete":
			r.err = r.checkChange(kind == "delete")
			if r.err == nil {
				more = yield(Change{r.section, kind == "delete", r.row})
			}
		case "declare":
			r.err = r.invalid("a declaration follows the first block")
		default:
			r.err = r.invalid("it is not a block, a section, a row or a delete")
		}
		if r.err == nil {
			r.advance()
		}
	}
}

func (r *Reader) checkChange(isDelete bool) error {
	if r.section == nil {
		return r.invalid("a row comes before its block's first section")
	}
	d := r.section
	columns, kind := len(d.ID)+len(d.Fields), ofUpsert
	if isDelete {
		if r.blocks == 1 && r.Step == nil {
			return r.invalid("the floor block has a delete")
		}
		id, _ := r.object.Get("delete").([]any)
		r.setRow(id)
		columns, kind = len(d.ID), ofDelete
	}
	if len(r.row) != columns {
		return r.invalid("it has %d values, and entity %s needs %d", len(r.row), d.Name, columns)
	}
	for i, v := range r.row[:len(d.ID)] {
		if err := checkID(v); err != nil {
			return r.invalid("%s.%s %v", d.Name, d.ID[i], err)
		}
	}
	for i, v := range r.row[len(d.ID):] {
		field := &d.Fields[i]
		if err := field.check(v); err != nil {
			return r.invalid("%s.%s %v", d.Name, field.Name, err)
		}
		if r.Stray == "" && field.strays(v) {
			r.Stray = fmt.Sprintf("line %d: %s.%s %v", r.number, d.Name, field.Name, field.misfit(v))
		}
	}
	return r.sight(kind, d.Name, r.row[:len(d.ID)]...)
}
