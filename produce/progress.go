package produce

// Progress is told, now and then, how far a step of a long read has come. A step
// that is reported at all is reported last with done 1, even if it fails.
type Progress func(step string, done float64)

// A meter reports the progress of a step that runs through a range of keys.
type meter struct {
	report   Progress // or nil
	step     string
	from, to int64
	calls    int
}

const meterEvery = 256

func (m *meter) at(key int64) {
	m.calls++
	if m.report == nil || m.calls%meterEvery != 0 {
		return
	}
	if done := float64(key-m.from) / float64(m.to-m.from); 0 <= done && done < 1 {
		m.report(m.step, done)
	}
}

func (m *meter) finish() {
	if m.calls >= meterEvery && m.report != nil {
		m.report(m.step, 1)
	}
}
