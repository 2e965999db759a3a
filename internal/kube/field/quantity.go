package field

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// SameAmount reports whether two texts are one quantity, however each is spelt.
func SameAmount(a, b string) bool {
	order, valid := CompareAmounts(a, b)
	return valid && order == 0
}

// CompareAmounts orders two quantities. valid is false if either text is no quantity.
func CompareAmounts(a, b string) (order int, valid bool) {
	first, validFirst := Quantity(a)
	second, validSecond := Quantity(b)
	return first.Cmp(second), validFirst && validSecond
}

// IsAmount reports whether a text is a quantity.
func IsAmount(value string) bool {
	_, valid := Quantity(value)
	return valid
}

// Quantity parses a quantity, and is false for anything else.
func Quantity(spelling string) (resource.Quantity, bool) {
	// Parsing takes time in proportion to the exponent's value.
	exponent := strings.IndexAny(spelling, "eE")
	hasLongExponent := exponent >= 0 && len(spelling)-exponent > 4
	if len(spelling) > 32 || hasLongExponent {
		return resource.Quantity{}, false
	}
	parsed, err := resource.ParseQuantity(spelling)
	return parsed, err == nil
}
