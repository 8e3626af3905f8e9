/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PCI functions for a test VM, on root buses of their own (as Hyper-V presents VFs) or behind bridges. simhca and simfw
 * make adapters of them. The line format is in tests/lab/machines/README.md.
 */
#ifndef SIMPCI_H
#define SIMPCI_H

#include <linux/module.h>
#include <linux/pci.h>

#define SIMPCI_CLASS_INFINIBAND 0x0207
/* The first capability. A card may chain others to it. */
#define SIMPCI_VPD 0x40

struct simpci_function {
	struct list_head node;
	struct rcu_head rcu;
	int domain, bus, devfn;
	u8 config[512], writable[512];
	u8 vpd[64];
	struct pci_dev *pdev;

	struct simpci_function *physfn;
	char virtfn[16];

	/* The module that has made an adapter of it, and what that module knows of it. */
	struct module *owner;
	void *card;
};

struct simpci_function *simpci_find(int domain, int bus, int devfn);
/* By the address that a line starts with. */
struct simpci_function *simpci_at(const char *line);

/* A function answers the kernel once it is made, is listed once it is plugged, and gets a driver once it is offered. */
struct simpci_function *simpci_make(int domain, int bus, int devfn);
struct simpci_function *simpci_make_from(const char *line, u16 class);
int simpci_plug(struct simpci_function *f);
void simpci_offer(struct simpci_function *f);
/* All three at once. It returns NULL if that fails. */
struct simpci_function *simpci_add(const char *line, u16 class);

/* A register of `size` bytes, its first value, and the bits that take a write. */
void simpci_define(struct simpci_function *f, int where, int size, u64 value, u64 writable);

/* Carries out a line that concerns no adapter: a NUMA node, a bridge or the VPD. It returns 1 for any other line. */
int simpci_do_line(const char *line);
/* For a VF that no SR-IOV capability provides, and that can therefore come and go by itself. */
int simpci_link_to_physfn(struct simpci_function *vf, const char *pf_address);

/* Whether there are VFs on it, or functions behind it. */
bool simpci_is_busy(struct simpci_function *f);
void simpci_unplug(struct simpci_function *f);
/* Unplugs it too. */
void simpci_remove(struct simpci_function *f);
/* One of that module's that is not busy, or NULL. */
struct simpci_function *simpci_next_of(struct module *owner);

/* Whether mlx5_core drives a function with the id that follows the address of a line. */
bool simpci_is_connectx(const char *line);

#endif
