// Package digesttest checks that a digest covers all of its input.
package digesttest

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/rules-cubin/rules_cubin/compiler/internal/digest"
)

// CheckFields changes, one at a time, each number, flag and string that the pointer root reaches.
// It reports those that leave the digest as it was, and restores them all.
//
// exempt has the fields that the digest may leave out, as "Type.Field", each with the reason. Any other pointer
// or slice must be non-empty in at least one place, so that no field escapes by being absent from the sample.
func CheckFields(t *testing.T, root any, sum func() digest.Sum, exempt map[string]string) {
	t.Helper()
	c := checker{t: t, sum: sum, original: sum(), exempt: exempt, seen: map[string]bool{}, visited: map[any]bool{}}
	c.visit(reflect.ValueOf(root), "")
	for field, filled := range c.seen {
		if !filled {
			t.Errorf("%s is always empty in the sample, or has a type that cannot be changed", field)
		}
	}
	for field := range exempt {
		if _, ok := c.seen[field]; !ok {
			t.Errorf("%s is exempt, but there is no such field", field)
		}
	}
}

type checker struct {
	t        *testing.T
	sum      func() digest.Sum
	original digest.Sum
	exempt   map[string]string
	seen     map[string]bool // by field: whether it was exempt, or had something to change
	visited  map[any]bool    // pointers
}

func (c *checker) visit(v reflect.Value, field string) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		c.visitFields(v)
	case kind == reflect.Pointer && !v.IsNil():
		if pointer := v.Interface(); !c.visited[pointer] {
			c.visited[pointer] = true
			c.visit(v.Elem(), field)
		}
	case kind == reflect.Array, kind == reflect.Slice && v.Len() > 0:
		for i := range v.Len() {
			c.visit(v.Index(i), field)
		}
	case kind == reflect.Bool:
		c.try(v, !v.Bool(), field)
	case kind == reflect.String:
		c.try(v, v.String()+"x", field)
	case v.CanInt():
		c.try(v, v.Int()+1, field)
	case v.CanUint():
		c.try(v, v.Uint()+1, field)
	default:
		return
	}
	c.seen[field] = true
}

func (c *checker) visitFields(v reflect.Value) {
	for i := range v.NumField() {
		field := v.Type().Name() + "." + v.Type().Field(i).Name
		_, exempt := c.exempt[field]
		c.seen[field] = c.seen[field] || exempt
		if !exempt {
			// Going by the address makes an unexported field settable too.
			f := v.Field(i)
			c.visit(reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem(), field)
		}
	}
}

func (c *checker) try(v reflect.Value, changed any, field string) {
	old := v.Interface()
	v.Set(reflect.ValueOf(changed).Convert(v.Type()))
	if c.sum() == c.original {
		c.t.Errorf("%s does not reach the digest: add it there, or exempt it with a reason", field)
	}
	v.Set(reflect.ValueOf(old))
}
