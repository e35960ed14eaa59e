package target

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestEveryPartOfATargetIsRequired(t *testing.T) {
	optional := map[string]bool{"Specific": true, "SharedBase": true}
	for _, whole := range All {
		if err := whole.Validate(); err != nil {
			t.Error(err)
		}
		for i, field := range reflect.VisibleFields(reflect.TypeFor[Target]()) {
			isFlag := field.Type.Kind() == reflect.Bool
			if isFlag || optional[field.Name] {
				continue
			}
			partial := *whole
			reflect.ValueOf(&partial).Elem().FieldByIndex(field.Index).SetZero()
			if partial.Validate() == nil {
				t.Errorf("%s is accepted without field %d, %s", whole.Name, i, field.Name)
			}
		}
	}
}

func TestBazelKnowsTheSameTargets(t *testing.T) {
	text, err := os.ReadFile("../../rules/private/archs.bzl")
	if err != nil {
		t.Fatal(err)
	}
	for _, start := range []string{"ARCHS = ", `doc = "The architecture: `} {
		_, rest, _ := strings.Cut(string(text), start)
		line, _, _ := strings.Cut(rest, "\n")
		if got := strings.Join(regexp.MustCompile(`sm_\w+`).FindAllString(line, -1), ", "); got != names() {
			t.Errorf("archs.bzl lists %q after %q, want %q", got, start, names())
		}
	}
}
