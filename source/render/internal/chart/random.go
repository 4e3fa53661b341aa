package chart

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// A take says what a render gets from the functions whose results vary.
type take int

const (
	fresh    take = iota // what Helm would get
	repeated             // what the fresh take got
	opposed              // something else, for certain
)

// later differs from now in the year, month, day, weekday, hour, minute and second.
const later = 400*24*time.Hour + 13*time.Hour + 31*time.Minute + 31*time.Second

// A tape holds the results of the functions that vary, by name, in the order of the calls.
//
// Two fresh renders would agree on a date, and now and then on a digit. Opposing
// the tape instead finds the same fields each time.
type tape map[string][][]reflect.Value

// funcs returns the functions that replace Helm's for one take.
func (t tape) funcs(mode take) template.FuncMap {
	own := sprig.TxtFuncMap()
	funcs := template.FuncMap{"keys": sortedKeys, "values": sortedValues}
	for _, name := range []string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "uuidv4", "shuffle", "ago"} {
		funcs[name] = t.wrap(name, own[name], mode, func(_ []reflect.Value, before reflect.Value) any { return otherText(before.String()) })
	}
	// These are too long to repeat by chance.
	for _, name := range []string{
		"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
		"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	} {
		funcs[name] = t.wrap(name, own[name], mode, nil)
	}
	funcs["randInt"] = t.wrap("randInt", own["randInt"], mode, func(args []reflect.Value, before reflect.Value) any {
		if next := before.Int() + 1; next < args[1].Int() {
			return int(next)
		}
		return int(args[0].Int())
	})
	funcs["now"] = t.wrap("now", time.Now, mode, func(_ []reflect.Value, before reflect.Value) any {
		then, _ := reflect.TypeAssert[time.Time](before)
		return then.Add(later)
	})
	addDates(funcs, own)
	return funcs
}

// wrap returns a function that writes or reads the tape. Without oppose, an opposed take calls afresh.
func (t tape) wrap(name string, function any, mode take, oppose func(args []reflect.Value, before reflect.Value) any) any {
	f, calls := reflect.ValueOf(function), 0
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		calls++
		switch {
		case mode == fresh:
			t[name] = append(t[name], f.Call(args))
		case calls > len(t[name]), mode == opposed && oppose == nil:
			return f.Call(args)
		case mode == opposed:
			before := t[name][calls-1]
			return append([]reflect.Value{reflect.ValueOf(oppose(args, before[0]))}, before[1:]...)
		}
		return t[name][calls-1]
	}).Interface()
}

// addDates covers the functions that read the clock only for some types of argument.
func addDates(funcs, own template.FuncMap) {
	now, _ := funcs["now"].(func() time.Time)
	format, _ := own["dateInZone"].(func(string, any, string) string)
	inZone := func(layout string, date any, zone string) string {
		switch date.(type) {
		case time.Time, *time.Time, int, int32, int64:
			return format(layout, date, zone)
		}
		return format(layout, now(), zone)
	}
	funcs["dateInZone"], funcs["date_in_zone"] = inZone, inZone
	funcs["date"] = func(layout string, date any) string { return inZone(layout, date, "Local") }
	funcs["htmlDateInZone"] = func(date any, zone string) string { return inZone(time.DateOnly, date, zone) }
	funcs["htmlDate"] = func(date any) string { return inZone(time.DateOnly, date, "Local") }
	round, _ := own["durationRound"].(func(any) string)
	funcs["durationRound"] = func(duration any) string {
		if since, ok := duration.(time.Time); ok {
			duration = int64(now().Sub(since))
		}
		return round(duration)
	}
}

// otherText changes every character, within its class, but the dashes of a UUID and the padding of base64.
func otherText(text string) string {
	other := strings.Map(func(r rune) rune {
		for _, class := range [][2]rune{{'0', '9'}, {'a', 'z'}, {'A', 'Z'}} {
			if first, last := class[0], class[1]; first <= r && r <= last {
				return first + (r-first+1)%(last-first+1)
			}
		}
		if r == '-' || r == '=' {
			return r
		}
		return 'x'
	}, text)
	if other == text {
		return strings.Repeat("x", len(text))
	}
	return other
}

// sortedKeys and sortedValues settle an order that Helm leaves to chance.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
