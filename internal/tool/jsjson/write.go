package jsjson

import (
	"bytes"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Append appends JSON.stringify(v). Beside parsed values it takes integers, and structs with JSON tags.
func Append(dst []byte, v any) []byte {
	switch v := v.(type) {
	case float64:
		return AppendNumber(dst, v)
	case string:
		return AppendString(dst, v)
	case []any:
		dst = append(dst, '[')
		for _, item := range v {
			dst = append(Append(dst, item), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']')
	case *Object:
		dst = append(dst, '{')
		for key, item := range v.All() {
			dst = append(AppendString(dst, key), ':')
			dst = append(Append(dst, item), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), '}')
	}
	text, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("jsjson: %T is not a JSON value", v))
	}
	return append(dst, text...)
}

// AppendNumber appends f in ECMAScript's shortest form; null if it is not finite.
func AppendNumber(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(dst, "null"...)
	case f == 0: // Go would write -0
		return append(dst, '0')
	}
	return jsontext.AppendFloat(dst, f, 64)
}
