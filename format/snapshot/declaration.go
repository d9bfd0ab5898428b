package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/jsjson"
)

// A Declaration is the shape of one entity.
type Declaration struct {
	Name   string
	ID     []string // the id columns, which always hold text
	Fields []Field
	Parent *Parent // or nil
}

// A Field is a column of an entity beside its id. Any field may be null.
type Field struct {
	Name    string
	Storage Storage
	Enum    []string // if not nil, the values that this Text field may take
	U256    bool     // this Blob field holds 32 bytes, big-endian
}

// A Storage is the type that a field is declared to be stored as.
type Storage string

// The storage types.
const (
	Text    Storage = "text"
	Integer Storage = "integer"
	Real    Storage = "real"
	Blob    Storage = "blob"
)

// A Parent is the entity whose id begins a child's id, and its name for those children.
type Parent struct {
	Entity string `json:"entity"`
	As     string `json:"as"`
}

// Columns returns the names of a row's values: the id columns, and then the fields.
func (d Declaration) Columns() []string {
	columns := slices.Clone(d.ID)
	for _, field := range d.Fields {
		columns = append(columns, field.Name)
	}
	return columns
}

// Type returns the field's type for people, such as integer, u256 or enum(a, b).
// Two fields have the same type if this is equal.
func (f Field) Type() string {
	switch {
	case f.U256:
		return "u256"
	case f.Enum != nil:
		return "enum(" + strings.Join(f.Enum, ", ") + ")"
	}
	return string(f.Storage)
}

// declarationDepth leaves room for members that are ignored.
const declarationDepth = 32

// ParseEntities reads and validates the JSON of a processor's entities, as their author declares them.
func ParseEntities(text []byte) ([]Declaration, error) {
	v, err := jsjson.Parse(text, declarationDepth)
	if err != nil {
		return nil, err
	}
	list, ok := v.([]any)
	if !ok {
		return nil, errors.New("entities is not a list")
	}
	declarations := make([]Declaration, len(list))
	for i, item := range list {
		declarations[i], err = parseEntity(item)
		if err != nil {
			return nil, err
		}
	}
	return declarations, Validate(declarations)
}

func parseEntity(v any) (Declaration, error) {
	entity, _ := v.(*jsjson.Object)
	id := entity.Get("id")
	if column, ok := id.(string); ok {
		id = []any{column}
	}
	if entity.Get("fields") != nil && entity.Object("fields") == nil {
		return Declaration{}, fmt.Errorf("entity %s: fields is not an object", jsjson.Append(nil, entity.Get("name")))
	}
	pairs := []any{}
	for name, fieldType := range entity.Object("fields").All() {
		pairs = append(pairs, []any{name, fieldType})
	}
	return parseDeclaration(
		jsjson.NewObject("declare", entity.Get("name"), "id", id, "fields", pairs, "parent", entity.Get("parent")),
	)
}

// parseDeclaration reads a snapshot's declaration line. The rules are left to [Validate], which needs them all.
func parseDeclaration(line *jsjson.Object) (d Declaration, err error) {
	var ok bool
	d.Name, ok = line.Get("declare").(string)
	if !ok {
		return d, errors.New("an entity has no name")
	}
	d.ID, ok = stringList(line.Get("id"))
	if !ok {
		return d, fmt.Errorf("entity %q: id is not a list of column names", d.Name)
	}
	pairs, ok := line.Get("fields").([]any)
	if !ok {
		return d, fmt.Errorf("entity %q: fields is not a list", d.Name)
	}
	for _, pair := range pairs {
		field, err := parseField(pair)
		if err != nil {
			return d, fmt.Errorf("entity %q: %w", d.Name, err)
		}
		d.Fields = append(d.Fields, field)
	}
	if line.Get("parent") != nil {
		d.Parent = &Parent{line.Object("parent").Text("entity"), line.Object("parent").Text("as")}
		if d.Parent.Entity == "" || d.Parent.As == "" {
			return d, fmt.Errorf("entity %q: parent is not {entity, as}", d.Name)
		}
	}
	return d, nil
}

func parseField(v any) (Field, error) {
	pair, _ := v.([]any)
	if len(pair) != 2 {
		return Field{}, errors.New("a field is not a name and a type")
	}
	name, ok := pair[0].(string)
	if !ok {
		return Field{}, errors.New("a field has no name")
	}
	if storage, ok := pair[1].(string); ok && slices.Contains([]Storage{Text, Integer, Real, Blob}, Storage(storage)) {
		return Field{Name: name, Storage: Storage(storage)}, nil
	}
	if semantic, _ := pair[1].(*jsjson.Object); semantic.Len() == 2 {
		if semantic.Get("storage") == string(Blob) && semantic.Get("type") == "u256" {
			return Field{Name: name, Storage: Blob, U256: true}, nil
		}
		if enum, ok := stringList(semantic.Get("enum")); ok && semantic.Get("storage") == string(Text) {
			return Field{Name: name, Storage: Text, Enum: enum}, nil
		}
	}
	const known = "text, integer, real, blob, an enum or u256"
	written := jsjson.Append(nil, pair[1])
	return Field{}, fmt.Errorf("field %q has the type %.200s, which is not %s", name, written, known)
}

func stringList(v any) ([]string, bool) {
	list, ok := v.([]any)
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i], ok = item.(string)
		if !ok {
			break
		}
	}
	return texts, ok
}

// object returns the declaration's line.
func (d Declaration) object() *jsjson.Object {
	fields := make([]any, len(d.Fields))
	for i, field := range d.Fields {
		var fieldType any = string(field.Storage)
		if field.U256 {
			fieldType = jsjson.NewObject("storage", fieldType, "type", "u256")
		} else if field.Enum != nil {
			fieldType = jsjson.NewObject("storage", fieldType, "enum", field.Enum)
		}
		fields[i] = []any{field.Name, fieldType}
	}
	line := jsjson.NewObject("declare", d.Name, "id", d.ID, "fields", fields)
	if d.Parent != nil {
		line.Set("parent", d.Parent)
	}
	return line
}
