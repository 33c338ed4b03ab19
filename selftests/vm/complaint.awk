# SPDX-License-Identifier: MIT
# Reads a kernel's log, and prints why it fails the run, if it does.

# Two faults in Linux 6.12's own sched_ext code. Documentation/boards.rst describes them.
function is_known(text) {
	if (text !~ /Sched_ext: / || text ~ /\[dae\]/)
		return 0
	return text ~ /task_non_contending\+.*dl_server_stop\+.*sched_cpu_dying\+/ ||
	       text ~ /rq->balance_callback && rq->balance_callback != /
}

/\[ cut here \]/ {
	if (report)
		why = "the kernel warned"
	report = " "
}

report {
	report = report $0
	if (/\[ end trace/) {
		if (is_known(report))
			print "run: passing over a known warning of 6.12's sched_ext" >"/dev/stderr"
		else
			why = "the kernel warned"
		report = ""
	}
	next
}

/vm: expect an ejection/ { expected++ }

/sched_ext: BPF scheduler .* disabled/ && expected-- <= 0 { why = "the BPF scheduler was ejected" }

/WARNING:|BUG:|Oops|Kernel panic|Call trace:|UBSAN:|INFO: .*(stall|blocked)/ {
	why = "the kernel warned"
}

END { print report ? "the kernel warned" : why }
