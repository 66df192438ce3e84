package store

// sdkStack is about the stack that a cloud's SDK needs for one request.
const sdkStack = 48 << 10

// growStack makes room for an SDK's deep calls while the stack is still short. Left to grow on the way down, a new
// goroutine's stack is copied four times, which costs a seventh of a small request's CPU.
//
//go:noinline
func growStack(index int) byte {
	var frame [sdkStack]byte
	frame[index] = 1
	return frame[len(frame)-1-index]
}
