// SPDX-License-Identifier: GPL-2.0
/* The RDMA device of a function and its interfaces, after hw/mlx5/main.c. */
#include <linux/delay.h>
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/version.h>

#include "simhca.h"

/* The limit of a firmware command (mlx5/core/lib/tout.c). */
#define COMMAND_TIMEOUT (60 * HZ)

/* Debian 11's kernel, which has an older interface for drivers. */
#define LINUX_5_10 (LINUX_VERSION_CODE < KERNEL_VERSION(5, 11, 0))

#if LINUX_5_10
typedef u8 port_t;
#else
typedef u32 port_t;
#endif

struct hca {
	struct ib_device ibdev;
	struct function *function;
	bool registered, is_smi;
	unsigned long active_at;
};

struct context {
	struct ib_ucontext ibctx;
};

DECLARE_WAIT_QUEUE_HEAD(firmware);

static struct hca *to_hca(struct ib_device *ibdev)
{
	return container_of(ibdev, struct hca, ibdev);
}

static struct function *to_function(struct ib_device *ibdev)
{
	return to_hca(ibdev)->function;
}

static bool is_smi(struct ib_device *ibdev)
{
	return to_hca(ibdev)->is_smi;
}

/*
 * In switchdev mode each function brings as many ports, which represent its VFs and SFs, and last its uplink. In a bond
 * only the first function's uplink is a port (hw/mlx5/ib_rep.c).
 */
static unsigned int count_ports(struct function *f)
{
	unsigned int peers = f->lag_active ? f->lag_functions - 1 : 0;

	return f->switchdev ? f->switchdev + peers * (f->switchdev - !f->multiport) : f->link_count;
}

static struct link *to_link(struct ib_device *ibdev, port_t port)
{
	struct function *f = to_function(ibdev);

	return &f->links[f->switchdev || is_smi(ibdev) ? 0 : port - 1];
}

static bool is_down(struct ib_device *ibdev, port_t port)
{
	struct function *f = to_function(ibdev);

	if (!f->switchdev || port == f->switchdev)
		return to_link(ibdev, port)->down;
	return !f->multiport || port % f->switchdev || f->uplink_down[port / f->switchdev - 1];
}

static int gid_slots(struct ib_device *ibdev, port_t port)
{
	return to_function(ibdev)->switchdev ? 0 : to_link(ibdev, port)->ethernet ? 4 : 1;
}

/* No signal ends the wait for firmware. A card that hung any earlier would never have got its device. */
static int command(struct ib_device *ibdev)
{
	struct hca *hca = to_hca(ibdev);

	if (!hca->registered)
		return 0;
	return wait_event_timeout(firmware, !READ_ONCE(hca->function->hung), COMMAND_TIMEOUT) ? 0 : -ETIMEDOUT;
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr, struct ib_udata *udata)
{
	struct pci_dev *pdev = to_pci_dev(ibdev->dev.parent);

	attr->vendor_id = 0x02c9;
	attr->vendor_part_id = pdev->device;
	attr->sys_image_guid = ibdev->node_guid;
	attr->max_pkeys = to_function(ibdev)->pkey_count;
	return 0;
}

static int query_port(struct ib_device *ibdev, port_t port, struct ib_port_attr *attr)
{
	struct link *link = to_link(ibdev, port);
	bool down = is_down(ibdev, port);

	attr->state = down ? IB_PORT_DOWN : IB_PORT_ACTIVE;
	attr->phys_state = down ? IB_PORT_PHYS_STATE_POLLING : IB_PORT_PHYS_STATE_LINK_UP;
	attr->max_mtu = attr->active_mtu = IB_MTU_4096;
	attr->gid_tbl_len = gid_slots(ibdev, port);
	attr->pkey_tbl_len = to_function(ibdev)->pkey_count;
	attr->lid = attr->sm_lid = !link->ethernet && !down;
	attr->active_width = IB_WIDTH_4X;
	attr->active_speed = IB_SPEED_HDR;
	return command(ibdev);
}

static int port_immutable(struct ib_device *ibdev, port_t port, struct ib_port_immutable *immutable)
{
	struct function *f = to_function(ibdev);

	immutable->gid_tbl_len = gid_slots(ibdev, port);
	immutable->pkey_tbl_len = f->pkey_count;
	immutable->core_cap_flags = f->switchdev ? RDMA_CORE_PORT_RAW_PACKET :
				    to_link(ibdev, port)->ethernet ? RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP :
								     RDMA_CORE_CAP_PROT_IB;
	return 0;
}

static enum rdma_link_layer link_layer(struct ib_device *ibdev, port_t port)
{
	return to_link(ibdev, port)->ethernet ? IB_LINK_LAYER_ETHERNET : IB_LINK_LAYER_INFINIBAND;
}

static int query_gid(struct ib_device *ibdev, port_t port, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = cpu_to_be64(0xfe80ULL << 48);
	gid->global.interface_id = ibdev->node_guid;
	return 0;
}

static int query_pkey(struct ib_device *ibdev, port_t port, u16 index, u16 *pkey)
{
	*pkey = to_function(ibdev)->pkeys[index % MAX_PKEYS];
	return command(ibdev);
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *modify)
{
	if (mask & IB_DEVICE_MODIFY_NODE_DESC)
		memcpy(ibdev->node_desc, modify->node_desc, IB_DEVICE_NODE_DESC_MAX);
	return 0;
}

/* mlx5 sets ib_active only after its last stage, which follows the add event, and clears it at a fatal error. */
static int alloc_context(struct ib_ucontext *context, struct ib_udata *udata)
{
	struct hca *hca = to_hca(context->device);

	return !hca->registered || time_before(jiffies, hca->active_at) || hca->function->fatal ? -EAGAIN : 0;
}

/* It runs where the clients are set up: the device is listed, and its add event is yet to come (core/device.c). */
static int enable_driver(struct ib_device *ibdev)
{
	if (to_function(ibdev)->register_ms)
		msleep(to_function(ibdev)->register_ms);
	return 0;
}

static void free_context(struct ib_ucontext *context)
{
}

/* In another network namespace `dev` is a copy, and no part of our device. */
static ssize_t board_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", to_function(rdma_device_to_ibdev(dev))->board_id);
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hca_type_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "MT%d\n", to_pci_dev(dev->parent)->device);
}
static DEVICE_ATTR_RO(hca_type);

static struct attribute *board_attrs[] = { &dev_attr_board_id.attr, &dev_attr_hca_type.attr, NULL };
static const struct attribute_group board_group = { .attrs = board_attrs };

/*
 * Posing as siw lets a stock libibverbs provider list, open and query the device. The kernel's own driver of that id
 * must not be loaded: it would take our devices for its own at each event of their interfaces, as rxe does.
 */
static const struct ib_device_ops hca_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_SIW,
	.uverbs_abi_ver = 1,
	.enable_driver = enable_driver,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = port_immutable,
	.get_link_layer = link_layer,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.modify_device = modify_device,
	.alloc_ucontext = alloc_context,
	.dealloc_ucontext = free_context,
	.disassociate_ucontext = free_context,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, context, ibctx),
};

static netdev_tx_t drop_packet(struct sk_buff *skb, struct net_device *netdev)
{
	dev_kfree_skb(skb);
	return NETDEV_TX_OK;
}

static int physical_port_name(struct net_device *netdev, char *name, size_t size)
{
	struct function *f = *(struct function **)netdev_priv(netdev);

	/* It comes from the devlink port of an Ethernet PF, in either mode. */
	if (f->physfn || netdev->type != ARPHRD_ETHER || f->link_count > 1)
		return -EOPNOTSUPP;
	snprintf(name, size, "p%d", PCI_FUNC(f->devfn));
	return 0;
}

static const struct net_device_ops netdev_ops = {
	.ndo_start_xmit = drop_packet,
	.ndo_set_mac_address = eth_mac_addr,
	.ndo_get_phys_port_name = physical_port_name,
};

bool hca_owns_netdev(struct net_device *netdev)
{
	return netdev->netdev_ops == &netdev_ops;
}

static struct net_device *add_netdev(struct function *f, int index)
{
	bool ethernet = f->links[index].ethernet;
	u64 guid = f->guid;
	struct net_device *netdev = alloc_netdev(sizeof(f), ethernet ? "eth%d" : "ib%d", NET_NAME_ENUM, ether_setup);
	u8 mac[] = { guid >> 56 & 0xfe, guid >> 48, guid >> 40, guid >> 16, guid >> 8, guid + index };
	u8 ipoib[20] = { 0, 0, 1, 0x49, 0xfe, 0x80 };
	__be64 port_guid = cpu_to_be64(guid + index);

	if (!netdev)
		return NULL;
	*(struct function **)netdev_priv(netdev) = f;
	SET_NETDEV_DEV(netdev, &f->pdev->dev);
	netdev->netdev_ops = &netdev_ops;
	netdev->needs_free_netdev = true;
	netdev->dev_port = index;
	if (!ethernet) {
		netdev->type = ARPHRD_INFINIBAND;
		netdev->addr_len = sizeof(ipoib);
		memcpy(ipoib + 12, &port_guid, sizeof(port_guid));
	}
	dev_addr_set(netdev, ethernet ? mac : ipoib);
	if (!register_netdev(netdev))
		return netdev;
	free_netdev(netdev);
	return NULL;
}

/* An Ethernet interface is mlx5_core's and outlives the RDMA device. IPoIB's goes with it. */
void hca_remove_netdevs(struct function *f, bool ethernet_too)
{
	int i;

	for (i = 0; i < MAX_CARD_LINKS; i++)
		if (f->links[i].netdev && (ethernet_too || f->links[i].netdev->type != ARPHRD_ETHER)) {
			unregister_netdev(f->links[i].netdev);
			f->links[i].netdev = NULL;
		}
}

void hca_add_netdevs(struct function *f, bool ipoib_too)
{
	int i;

	for (i = 0; i < f->link_count; i++)
		if (!f->links[i].netdev && (f->links[i].ethernet || (ipoib_too && !f->no_ipoib)))
			f->links[i].netdev = add_netdev(f, i);
}

/* handle_port_change() tells the core's clients, and sends no uevent. */
void hca_set_link(struct function *f, bool down)
{
	struct ib_event event = { .event = down ? IB_EVENT_PORT_ERR : IB_EVENT_PORT_ACTIVE, .element.port_num = 1 };

	f->links[0].down = down;
	if (f->lag_active && lag_member(f, 0))
		lag_member(f, 0)->uplink_down[PCI_FUNC(f->devfn)] = down;
	if (!f->hca)
		return;
	event.device = &f->hca->ibdev;
	ib_dispatch_event(&event);
}

static struct hca *new_hca(struct function *f, unsigned int ports)
{
	struct hca *hca = ib_alloc_device(hca, ibdev);

	if (!hca)
		return NULL;
	hca->function = f;
	hca->ibdev.node_type = RDMA_NODE_IB_CA;
	hca->ibdev.node_guid = cpu_to_be64(f->guid);
	hca->ibdev.phys_port_cnt = ports;
	hca->ibdev.num_comp_vectors = 1;
	hca->ibdev.dev.parent = &f->pdev->dev;
	ib_set_device_ops(&hca->ibdev, &hca_ops);
#if LINUX_5_10
	hca->ibdev.uverbs_cmd_mask = BIT_ULL(IB_USER_VERBS_CMD_GET_CONTEXT) | BIT_ULL(IB_USER_VERBS_CMD_QUERY_DEVICE) |
				     BIT_ULL(IB_USER_VERBS_CMD_QUERY_PORT);
	if (strcmp(f->board_id, "-"))
		rdma_set_device_sysfs_group(&hca->ibdev, &board_group);
#else
	if (strcmp(f->board_id, "-"))
		hca->ibdev.ops.device_group = &board_group;
#endif
	return hca;
}

static int register_hca(struct hca *hca, const char *name, struct hca **place)
{
	int err = ib_register_device(&hca->ibdev, name, NULL);

	if (err) {
		ib_dealloc_device(&hca->ibdev);
		return err;
	}
	hca->active_at = jiffies + msecs_to_jiffies(hca->function->inactive_ms);
	hca->registered = true;
	*place = hca;
	return 0;
}

static void remove_hca(struct hca **place)
{
	if (!*place)
		return;
	ib_unregister_device(&(*place)->ibdev);
	ib_dealloc_device(&(*place)->ibdev);
	*place = NULL;
}

/* With no name it makes only the Ethernet interfaces. */
int hca_attach(struct function *f, const char *name)
{
	struct hca *hca;
	int err, i;

	hca_add_netdevs(f, name);
	if (!name)
		return 0;
	hca = new_hca(f, count_ports(f));
	if (!hca)
		return -ENOMEM;
	for (i = 0; i < f->link_count; i++)
		if (f->links[i].ethernet)
			ib_device_set_netdev(&hca->ibdev, f->links[i].netdev, f->switchdev ?: i + 1);

	err = register_hca(hca, name, &f->hca);
	if (err)
		hca_remove_netdevs(f, false);
	return err;
}

/* As mlx5_ib_add_sub_dev() and ib_add_sub_device() leave it: a port for each plane, and no verbs node. */
int hca_add_smi(struct function *f, const char *name, unsigned int ports)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
	struct hca *smi = f->hca && !f->smi ? new_hca(f, ports) : NULL;

	if (!smi)
		return -EINVAL;
	smi->is_smi = true;
	smi->ibdev.type = RDMA_DEVICE_TYPE_SMI;
	smi->ibdev.parent = &f->hca->ibdev;
	smi->ibdev.name_assign_type = RDMA_NAME_ASSIGN_TYPE_USER;
	return register_hca(smi, name, &f->smi);
#else
	return -EOPNOTSUPP;
#endif
}

void hca_detach(struct function *f)
{
	if (!f->hca)
		return;
	/* The driver fails the commands that are still waiting. */
	WRITE_ONCE(f->hung, 0);
	wake_up_all(&firmware);
	remove_hca(&f->smi);
	remove_hca(&f->hca);
	hca_remove_netdevs(f, false);
}
