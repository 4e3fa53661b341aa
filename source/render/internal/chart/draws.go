package chart

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"golang.org/x/crypto/bcrypt"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/source/render/answers"
)

// varying are the functions whose results differ from call to call. Those that are
// true take arguments that their result must go with, such as the names in a certificate.
var varying = map[string]bool{
	"randAlphaNum": false, "randAlpha": false, "randAscii": false, "randNumeric": false, "randBytes": false,
	"uuidv4": false, "now": false, "randInt": true, "shuffle": true, "ago": true,
	"bcrypt": true, "htpasswd": true, "encryptAES": true, "genPrivateKey": true, "genCA": true, "genCAWithKey": true,
	"genSelfSignedCert": true, "genSelfSignedCertWithKey": true, "genSignedCert": true, "genSignedCertWithKey": true,
}

const (
	// enterFunc and leaveFunc frame each template, so that a draw knows where it is made.
	enterFunc, leaveFunc = "naveEnter", "naveLeave"
	// later differs from now in the year, month, day, weekday, hour, minute and second.
	later = 400*24*time.Hour + 13*time.Hour + 31*time.Minute + 31*time.Second
)

// A drawer gives one execution of a chart the results of the varying functions.
type drawer struct {
	release string
	// standIn replaces every draw by a value that is always the same.
	standIn bool
	earlier answers.Draws
	alter   answers.Alteration

	used answers.Draws
	// open are the templates being executed, the innermost last.
	open []frame
}

// A frame counts a template's calls of each function. A template that another includes for
// its checksum starts to count anew, and so gives the same text as on its own.
type frame struct {
	template string
	calls    map[string]int
}

// funcs returns the functions that replace Helm's.
func (d *drawer) funcs() template.FuncMap {
	own := sprig.TxtFuncMap()
	d.used, d.open = answers.Draws{}, []frame{{calls: map[string]int{}}}
	funcs := template.FuncMap{
		enterFunc: func(name string) string { d.open = append(d.open, frame{name, map[string]int{}}); return "" },
		leaveFunc: func() string { d.open = d.open[:max(1, len(d.open)-1)]; return "" },
	}
	for name := range varying {
		funcs[name] = d.wrap(name, reflect.ValueOf(own[name]))
	}
	if d.standIn || !d.alter.IsZero() {
		funcs["buildCustomCert"] = unchecked(reflect.ValueOf(own["buildCustomCert"]))
	}
	addDates(funcs, own)
	return funcs
}

func (d *drawer) wrap(name string, f reflect.Value) any {
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		in := d.open[len(d.open)-1]
		in.calls[name]++
		site := answers.Site(d.release, in.template, name, in.calls[name])
		draw, failure := d.draw(site, name, f, args)
		if failure != nil {
			return failure
		}
		d.used[site] = draw
		if slices.Contains(d.alter.Draws, site) {
			return results(f.Type(), altered(name, draw.Values))
		}
		return results(f.Type(), draw.Values)
	}).Interface()
}

// draw returns the results of f instead, if that has failed.
func (d *drawer) draw(site, name string, f reflect.Value, args []reflect.Value) (_ answers.Draw, failure []reflect.Value) {
	if d.standIn {
		return answers.Draw{Values: standInFor(site, name, args)}, nil
	}
	var texts []string
	for _, arg := range args {
		texts = append(texts, fmt.Sprint(arg))
	}
	sum := digest.Of(texts)
	earlier, known := d.used[site]
	if !known {
		earlier, known = d.earlier[site]
	}
	// An alteration also changes arguments, and must not draw anything anew for that.
	if known && (!varying[name] || earlier.Args == sum || !d.alter.IsZero() || fits(name, earlier, args)) {
		return answers.Draw{Args: sum, Values: earlier.Values}, nil
	}
	out := f.Call(args)
	if len(out) > 1 && !out[1].IsNil() {
		return answers.Draw{}, out
	}
	return answers.Draw{Args: sum, Values: textsOf(out[0])}, nil
}

// fits reports whether a function could have given a draw for other arguments than it was made for.
// One that was found in an object counts, unless it can be checked.
func fits(name string, draw answers.Draw, args []reflect.Value) bool {
	switch value := draw.Values[0]; name {
	case "randInt":
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && args[0].Int() <= n && n < args[1].Int()
	case "htpasswd":
		hash, ok := strings.CutPrefix(value, args[0].String()+":")
		return ok && fits("bcrypt", answers.Draw{Values: []string{hash}}, args[1:])
	case "bcrypt":
		return bcrypt.CompareHashAndPassword([]byte(value), []byte(args[0].String())) == nil
	}
	return draw.Args == ""
}

// textsOf spells a result. Sprig's type for certificates is private, but has the fields Cert and Key.
func textsOf(result reflect.Value) []string {
	if at, ok := reflect.TypeAssert[time.Time](result); ok {
		return []string{at.Format(time.RFC3339Nano)}
	}
	if result.Kind() == reflect.Struct {
		return []string{result.FieldByName("Cert").String(), result.FieldByName("Key").String()}
	}
	return []string{fmt.Sprint(result)}
}

// results undoes textsOf, for a function of some type.
func results(function reflect.Type, texts []string) []reflect.Value {
	result := reflect.New(function.Out(0)).Elem()
	switch {
	case result.Type() == reflect.TypeFor[time.Time]():
		at, _ := time.Parse(time.RFC3339Nano, texts[0]) // Nave has written it.
		result.Set(reflect.ValueOf(at))
	case result.Kind() == reflect.Struct:
		result.FieldByName("Cert").SetString(texts[0])
		result.FieldByName("Key").SetString(texts[len(texts)-1])
	case result.Kind() == reflect.Int:
		n, _ := strconv.ParseInt(texts[0], 10, 64) // It has passed fits.
		result.SetInt(n)
	default:
		result.SetString(texts[0])
	}
	if function.NumOut() == 1 {
		return []reflect.Value{result}
	}
	return []reflect.Value{result, reflect.Zero(function.Out(1))}
}

func altered(name string, texts []string) (other []string) {
	for _, text := range texts {
		if at, err := time.Parse(time.RFC3339Nano, text); name == "now" && err == nil {
			other = append(other, at.Add(later).Format(time.RFC3339Nano))
		} else {
			other = append(other, answers.Altered(text))
		}
	}
	return other
}

// standInFor returns what the hub gives a draw. It differs by site, so that two random names do not collide.
func standInFor(site, name string, args []reflect.Value) []string {
	sum := sha256.Sum256([]byte(site))
	spell := func(alphabet string, length int64) string {
		text := make([]byte, max(0, length))
		for i := range text {
			text[i] = alphabet[int(sum[i%len(sum)])%len(alphabet)]
		}
		return string(text)
	}
	switch name {
	case "randAlphaNum", "randAlpha", "randAscii":
		return []string{spell("wxyz", args[0].Int())}
	case "randNumeric":
		return []string{spell("123456789", args[0].Int())}
	case "randBytes":
		return []string{spell("wxyz", (args[0].Int()+2)/3*4)}
	case "uuidv4":
		return []string{"00000000-0000-4000-8000-" + spell("abcdef", 12)}
	case "now":
		return []string{"2000-01-01T00:00:00Z"}
	case "randInt", "shuffle":
		return []string{fmt.Sprint(args[0])}
	}
	return []string{"stand-in"}
}

// unchecked replaces buildCustomCert, which would refuse a certificate that is a stand-in or altered.
func unchecked(f reflect.Value) any {
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		return results(f.Type(), []string{decodeBase64(args[0].String()), decodeBase64(args[1].String())})
	}).Interface()
}
