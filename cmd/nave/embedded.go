package main

// These serve on a system that has no authorities or time zones of its own.
import (
	_ "time/tzdata"

	_ "golang.org/x/crypto/x509roots/fallback"
)
