# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# The metrics, through Debian's node_exporter and promtool.
# boot:
# quick: no
# system: debian12
# kernel: 6.12
source harness/service.sh

textfile=/var/lib/prometheus/node-exporter/rdmaname.prom
choice=/etc/rdmaname/textfile-directory

scrape() (
	exec 3<>/dev/tcp/127.0.0.1/9100
	printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
	cat <&3
)

# serves LINE: node_exporter has it.
serves() {
	[[ $(scrape) == *$'\n'"$1"$'\n'* ]]
}

it 'node_exporter serves the verdict of a healthy host, from the directory that it has by default'
new_disk 'mlx5_ib{n} link=infiniband'
board=$'a"b\\z\xff' cards 10 20 | LC_ALL=C start_up
prometheus-node-exporter --web.listen-address=127.0.0.1:9100 --web.disable-exporter-metrics \
	--collector.disable-defaults --collector.textfile 2>/run/lab-exporter &
exporter=$!
eventually serves 'rdmaname_verdict{verdict="ok"} 1'
expect serves 'node_textfile_scrape_error 0'
expect serves 'rdmaname_device_info{board_id="a\"b\\z\\xff",device="mlx5_ib1",pci="0000:20:00.0",rule="'"$rule_file"':1"} 1'
eventually serves 'rdmaname_stable_boots 1'
expect_match "$(scrape)" $'\nrdmaname_settle_seconds [1-9]'

it 'a repair and a missing card show, and the node keeps its peers'
hardware=$(scrape | grep -o 'hardware="[^}]*",names')
rdma dev set mlx5_ib0 name other
eventually serves 'rdmaname_repairs_total 1'
unplug 0000:20:00.0
eventually serves 'rdmaname_finding{code="missing",device="mlx5_ib1",severity="error"} 1'
expect serves 'rdmaname_verdict{verdict="error"} 1'
expect serves "rdmaname_layout_info{$hardware=\"mlx5_ib0\"} 1"

it 'promtool accepts the file, and the alerts pass their tests'
run promtool check metrics <"$textfile"
expect_status 0
cp /usr/share/rdmaname/rdmaname-alerts.yml samples/alerts-test.yml /run
run promtool test rules /run/alerts-test.yml
expect_status 0

it 'the file goes when the service stops or is killed, and at a boot'
systemctl stop rdmaname.service
expect_equal "$(scrape | grep -c rdmaname_ || true)" 0
systemctl start rdmaname.service
eventually test -e "$textfile"
printf '[Service]\nRestart=no\n' | install -D -m 644 /dev/stdin /run/systemd/system/rdmaname.service.d/once.conf
systemctl daemon-reload
systemctl kill --signal=KILL rdmaname.service
eventually test ! -e "$textfile"
rm -r /run/systemd/system/rdmaname.service.d
systemctl daemon-reload
touch "$textfile"
systemd-tmpfiles --remove --boot rdmaname.conf
expect test ! -e "$textfile"
kill "$exporter"

it "a link chooses another directory, even a user's, and a link to /dev/null none"
install -d -o prometheus -m 700 /srv/metrics
ln -s /srv/metrics "$choice"
systemctl restart rdmaname.service
eventually test -s /srv/metrics/rdmaname.prom
expect_equal "$(stat -c %a /srv/metrics/rdmaname.prom)" 644
ln -sfn /dev/null "$choice"
systemctl restart rdmaname.service
eventually status_matches missing
expect test ! -e /srv/metrics/rdmaname.prom -a ! -e "$textfile"

it 'a link that leads nowhere is told, and the service works on'
ln -sfn /srv/absent "$choice"
systemctl restart rdmaname.service
eventually logged RDMANAME_EVENT=failure
expect status_matches missing
rm "$choice"

it 'a second port that loses its link is reported as not active, and one without a cable is not reported'
new_disk 'mlx5_ib{n} link=infiniband'
{ cards 10 20 && cards 10=11 20=21 | sed 's/:00.0 /:00.1 /' && echo '0000:20:00.1 set link=down'; } | start_up
eventually grep -qxF 'rdmaname_job_port_active{device="mlx5_ib1",port="1"} 1' "$textfile"
tune 0000:10:00.1 link=down
patience=45 eventually grep -qxF 'rdmaname_job_port_active{device="mlx5_ib1",port="1"} 0' "$textfile"
expect_equal "$(grep -c '^rdmaname_job_port_active' "$textfile")" 3
