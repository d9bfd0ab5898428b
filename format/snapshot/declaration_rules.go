package snapshot

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	validName      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	validEnumValue = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// Validate returns the first of etherfold's rules that a processor's declarations break.
// Valid names are safe to quote in SQL.
func Validate(declarations []Declaration) error {
	entities, parents := names{}, map[string]parent{}
	for _, d := range declarations {
		if err := entities.claim("entity", d.Name); err != nil {
			return err
		}
		columns, err := d.validate()
		if err != nil {
			return fmt.Errorf("entity %q: %w", d.Name, err)
		}
		parents[d.Name] = parent{d.ID, columns}
	}
	for _, d := range declarations {
		if err := d.validateParent(parents); err != nil {
			return fmt.Errorf("entity %q: %w", d.Name, err)
		}
	}
	return nil
}

// A parent is what a child needs of an entity: its id, and the names that its columns and other children have taken.
type parent struct {
	id    []string
	taken names
}

// names are those of one scope, by their lower case, since SQLite ignores case.
type names map[string]string

func (n names) claim(what, name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%s %q is not a letter followed by letters, digits and underscores", what, name)
	}
	if other, taken := n[strings.ToLower(name)]; taken {
		return fmt.Errorf("%s %q clashes with %q", what, name, other)
	}
	n[strings.ToLower(name)] = name
	return nil
}

func (d Declaration) validate() (columns names, err error) {
	if strings.HasPrefix(strings.ToLower(d.Name), "sqlite_") {
		return nil, errors.New("names that begin with sqlite_ are reserved")
	}
	if len(d.ID) == 0 {
		return nil, errors.New("id has no column")
	}
	columns = names{}
	for _, column := range d.Columns() {
		if err := columns.claim("column", column); err != nil {
			return nil, err
		}
	}
	for _, field := range d.Fields {
		if err := validateEnum(field.Enum); err != nil {
			return nil, fmt.Errorf("field %q: %w", field.Name, err)
		}
	}
	return columns, nil
}

func validateEnum(enum []string) error {
	if enum != nil && len(enum) == 0 {
		return errors.New("the enum is empty")
	}
	seen := map[string]bool{}
	for _, value := range enum {
		isReserved := strings.HasPrefix(value, "__") || value == "true" || value == "false" || value == "null"
		switch {
		case isReserved || !validEnumValue.MatchString(value):
			return fmt.Errorf("%q cannot be an enum's value", value)
		case seen[value]:
			return fmt.Errorf("the enum repeats %q", value)
		}
		seen[value] = true
	}
	return nil
}

func (d Declaration) validateParent(parents map[string]parent) error {
	if d.Parent == nil {
		return nil
	}
	p, declared := parents[d.Parent.Entity]
	if !declared {
		return fmt.Errorf("its parent %q is not declared", d.Parent.Entity)
	}
	if len(d.ID) <= len(p.id) || !slices.Equal(d.ID[:len(p.id)], p.id) {
		return fmt.Errorf("its id %q is not its parent's id %q and at least one more column", d.ID, p.id)
	}
	for _, method := range []string{"getCurrent", "getAsOf", "listCurrent", "listAsOf"} {
		if strings.EqualFold(d.Parent.As, method) {
			return fmt.Errorf("parent.as %q clashes with %q", d.Parent.As, method)
		}
	}
	return p.taken.claim("parent.as", d.Parent.As)
}
