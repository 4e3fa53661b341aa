package chart

import (
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"text/template"
	"time"
)

// addDates makes the functions that read the clock for some types of argument use the now of funcs.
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

// sorted settle an order that Helm leaves to chance.
var sorted = template.FuncMap{"keys": sortedKeys, "values": sortedValues}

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

// lenient let a chart go on past its own checks, which stand-in answers may not meet.
var lenient = template.FuncMap{
	"fail": func(string) string { return "" },
	"required": func(_ string, value any) any {
		if value == nil || value == "" {
			return "stand-in"
		}
		return value
	},
}

var errLookup = errors.New("the lookup failed")

// decodeBase64 returns text itself if it is not base64.
func decodeBase64(text string) string {
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		return string(decoded)
	}
	return text
}
