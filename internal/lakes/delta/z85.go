package delta

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
)

// Z85 spells each four bytes as five digits in base 85. It has other digits than encoding/ascii85.
const (
	z85Digits  = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	z85Bytes   = 4
	z85Letters = 5
)

var errBadZ85 = errors.New("its text is not Z85")

func decodeZ85(text string) ([]byte, error) {
	if len(text)%z85Letters != 0 {
		return nil, errBadZ85
	}

	data := make([]byte, 0, len(text)/z85Letters*z85Bytes)
	for ; text != ""; text = text[z85Letters:] {
		var value int64
		for i := range z85Letters {
			digit := strings.IndexByte(z85Digits, text[i])
			if digit < 0 {
				return nil, errBadZ85
			}
			value = value*int64(len(z85Digits)) + int64(digit)
		}

		if value > math.MaxUint32 {
			return nil, errBadZ85
		}
		data = binary.BigEndian.AppendUint32(data, uint32(value))
	}
	return data, nil
}
