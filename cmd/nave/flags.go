package main

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

// addChoice adds such a flag. The first word is its default.
func addChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(c, name, shorthand, usage)
	completeFlag(cmd, name, func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return c.allowed, cobra.ShellCompDirectiveNoFileComp
	})
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("must be %s", strings.Join(c.allowed, " or "))
	}
	c.value = value
	return nil
}

// nonEmpty is a string flag that refuses "". An unset shell variable must not
// widen --cluster to the fleet, or turn --revision into any revision.
type nonEmpty string

func (s *nonEmpty) String() string { return string(*s) }
func (s *nonEmpty) Type() string   { return "string" }

func (s *nonEmpty) Set(value string) error {
	if value == "" {
		return errors.New("must not be empty")
	}
	*s = nonEmpty(value)
	return nil
}

// webURL is a flag for the address of a site, which it keeps without a last slash.
type webURL string

func (u *webURL) String() string { return string(*u) }
func (u *webURL) Type() string   { return "URL" }

func (u *webURL) Set(value string) error {
	parsed, err := url.Parse(value)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Host == "" || parsed.User != nil || strings.ContainsAny(value, "?#|") {
		return errors.New("must be a URL such as https://nave.example.com")
	}
	*u = webURL(strings.TrimSuffix(parsed.String(), "/"))
	return nil
}

// period is a duration flag that must be above zero.
type period time.Duration

func (p *period) Type() string { return "duration" }

func (p *period) String() string {
	if *p == 0 {
		return "0"
	}
	return time.Duration(*p).String()
}

func (p *period) Set(value string) error {
	d, err := time.ParseDuration(value)
	if err != nil || d <= 0 {
		return errors.New("must be a duration above zero, such as 90s, 10m or 2h")
	}
	*p = period(d)
	return nil
}

// arguments accepts from least to most arguments, none of them empty.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q; usage: %s", args[most], cmd.UseLine())
		case slices.Contains(args, ""):
			return fmt.Errorf("an argument is empty; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// optional returns the first argument, if there is one.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
