// Package docs holds the manual, and the test of its links.
package docs
