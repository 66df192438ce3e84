package iceberg

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// digest is a short text that differs for different data.
func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// digestOf is digest for some values, each of which must print the same in every run.
func digestOf(values ...any) string {
	var text []byte
	for _, value := range values {
		one := fmt.Sprint(value)
		text = fmt.Appendf(text, "%d:%s", len(one), one)
	}
	return digest(text)
}
